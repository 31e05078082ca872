"""Check digits: they tell a card or an IBAN from other numbers, and complete made-up values."""

_DOUBLED = str.maketrans("0123456789", "0246813579")


def luhn_digit(body: str) -> str:
    """Return the last digit of the card number that starts with `body`."""
    total = sum(map(int, body[::-2].translate(_DOUBLED) + body[-2::-2]))
    return str(-total % 10)


def iban_digits(country: str, account: str) -> str:
    """Return the two digits that stand between an IBAN's country and its account."""
    number = int("".join(str(int(char, 36)) for char in f"{account}{country}00"))
    return f"{98 - number % 97:02}"


def resident_id_digit(body: str) -> str:
    """Return the last character of the Chinese resident id that starts with these 17 digits."""
    total = sum(int(digit) << (17 - place) for place, digit in enumerate(body))
    return "10X98765432"[total % 11]
