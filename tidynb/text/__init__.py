"""From text to tokens: tokenizers, stemming and lexicons."""
