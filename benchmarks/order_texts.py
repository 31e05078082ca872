"""Print seeded support messages with order and parcel numbers, prices and dates, one on a line.

None holds personal data, so redaction should change none.
"""

from random import Random
from string import ascii_uppercase, digits

# "#" is a digit and "@" a capital letter.
NUMBERS = (
    "######", "########", "##########", "1##########", "############", "4############",
    "2026##############", "3##################", "4###############", "###-#######-#######",
    "ORD-2026-######", "@@-####-####", "1Z@@@###@#########", "9400 1### #### #### #### ##",
    "#### #### ####", "SF1############", "YT#############", "JD@@###########", "@@#########CN",
    "7731###########", "W#########", "##-#####-#####",
)  # fmt: skip
MESSAGES = (
    "Where is my order {0}? I paid ${price} on {date}.",
    "Order #{0} arrived damaged, please call me back.",
    "The tracking number is {0} and it has not moved since {date}.",
    "I paid by card for order no. {0} and was charged {price} twice.",
    "Can you check {0} for me? It was due on {date} at 14:30.",
    "{0} still shows as pending.",
    "Parcel {0} and parcel {1} went to the wrong address.",
    "Please cancel orders {0} and {1}.",
    "My phone case never came. Invoice: {0}, total {price} EUR.",
    "我的订单{0}什么时候发货？",
    "快递单号：{0}，{date}寄出的，还没收到。",
    "帮我查一下{0}到哪了，花了{price}元。",
    "用银行卡付的，订单号是{0}，请退款{price}元。",
    "我买的手机还没到，运单 {0}",
)


def order_texts(count: int, seed: int = 0) -> list[str]:
    rng = Random(seed)

    def number() -> str:
        alphabets = {"#": digits, "@": ascii_uppercase}
        return "".join(rng.choice(alphabets.get(char, char)) for char in rng.choice(NUMBERS))

    def message() -> str:
        price = f"{rng.uniform(1, 20_000):,.2f}"
        layout = rng.choice(("2026-{0:02}-{1:02}", "{1}/{0}/2026", "{1:02}.{0:02}.2026"))
        date = layout.format(rng.randint(1, 12), rng.randint(1, 28))
        return rng.choice(MESSAGES).format(number(), number(), price=price, date=date)

    return [message() for _ in range(count)]


if __name__ == "__main__":
    print(*order_texts(3000), sep="\n")
