"""The rules that learn a weight matrix. Each has a row in `models.MODELS`."""
