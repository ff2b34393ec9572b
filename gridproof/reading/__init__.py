"""Read what people write: bytes as text, answers in any notation, and files of answers."""
