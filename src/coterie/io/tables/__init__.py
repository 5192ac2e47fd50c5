"""Tables of text: cutting them into cells, and working out how they are laid out."""
