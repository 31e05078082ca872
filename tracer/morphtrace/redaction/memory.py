"""Texts that were found clean and are likely to come again."""

_MOST_CHARACTERS = 1 << 18


class CleanTexts(set[tuple[str, str]]):
    """Pairs of a field's name and its text. Forgets them all when it has grown too large."""

    _characters = 0

    def remember(self, field: str, text: str) -> None:
        self._characters += len(field) + len(text)
        if self._characters > _MOST_CHARACTERS:
            self.clear()
            self._characters = 0
        else:
            self.add((field, text))
