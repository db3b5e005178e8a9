"""Redraw the pictures of charts.md from its own code."""

import re
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent
page, names = (HERE / "charts.md").read_text(encoding="utf-8"), {}
exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
for name in re.findall(r"\(img/(\w+)\.png\)", page):
    names[name].save(path := HERE / "img" / f"{name}.png", dpi=90, verbose=False)
    Image.open(path).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
