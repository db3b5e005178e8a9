"""What the linters can't check of the package's boundaries."""

import ast
from pathlib import Path

import tidynb


def test_no_module_imports_anothers_private_name():
    nodes = [
        node for path in Path(tidynb.__file__).parent.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    names = [alias.name for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert len(names) > 500
    assert [name for name in names if name.startswith("_")] == []
