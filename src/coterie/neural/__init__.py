"""The methods that need PyTorch. Only `session` may be imported without it."""
