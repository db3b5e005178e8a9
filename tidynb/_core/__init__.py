"""What every part shares: taking tables in, checking arguments, class labels, reprs and shipped files."""
