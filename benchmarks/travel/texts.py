"""What travellers ask, what the desk's documents say, and what its tools return."""

from random import Random
from string import ascii_uppercase

CITIES = ("Lisbon", "Osaka", "Nairobi", "Quito", "Tallinn", "Hanoi", "Perth", "Calgary", "Porto")
CHINESE_CITIES = ("成都", "厦门", "哈尔滨", "昆明", "青岛", "兰州", "桂林", "大连", "拉萨")
CABINS = ("economy", "premium", "business", "first")
CUES = {
    "rebook": ("move", "改签"),
    "baggage": ("suitcase", "行李"),
    "visa": ("visa", "签证"),
    "hotel": ("hotel", "酒店"),
    "receipt": ("receipt", "发票"),
    "seat": ("seat", "座位"),
}
_QUESTIONS = {
    "rebook": (
        "Could you move booking {ref} to May {day}, because my meeting in {city} was delayed?",
        "因为会议推迟了，请帮我把去{城}的航班改签到5月{day}日，订单是{ref}。",
        "我的 flight {ref} 想改签到 {city}，5月{day}日还有 {cabin} 的票吗？",
    ),
    "baggage": (
        "My suitcase did not arrive in {city} yesterday. The tag says {ref}. What should I do?",
        "我昨天到了{城}，但是行李还没有到，行李牌是{ref}，应该怎么办？",
        "订单 {ref} 的行李超重 {day} kg，在 {city} 机场 check in 的时候可以付钱吗？",
    ),
    "visa": (
        "If I stay in {city} for {day} days on trip {ref}, do I need a visa?",
        "如果我从{城}出发，在国外停留{day}天，行程{ref}需要办签证吗？",
        "请问在 {city} transit {day} 个小时需要签证吗？我的 booking 是 {ref}。",
    ),
    "hotel": (
        "Please find a quiet hotel in {city} for {day} nights and add it to {ref}.",
        "请帮我在{城}找一家安静的酒店，住{day}个晚上，加到订单{ref}里。",
        "{city} 的酒店可以 late check-out 吗？我的订单是 {ref}，{day}号离开。",
    ),
    "receipt": (
        "I need a receipt for {ref}, as my company has to approve the {city} trip by May {day}.",
        "公司要在{day}号以前报销，麻烦把{城}那次行程{ref}的发票发给我。",
        "发票的 title 写错了，{ref} 这张可以在{day}号以前重新开吗？",
    ),
    "seat": (
        "Is there a window seat in {cabin} on the flight to {city} on May {day}? It is {ref}.",
        "我想把{day}号去{城}的座位换到靠窗的位置，订单号是{ref}。",
        "{ref} 可以 upgrade 到 {cabin} 吗？最好是第{day}排的座位。",
    ),
}
_RULES = (
    "A {cabin} fare to {city} may be changed until {day} hours before it leaves, for {fee} euros.",
    "Bags over {day} kg on the {city} route cost {fee} euros each at the desk.",
    "Travellers who stay in {city} for under {day} days can get an entry stamp on arrival.",
    "Partner hotels in {city} hold a room until {day} days before the stay under rate {ref}.",
    "从{城}出发的航班在起飞前{day}小时可以免费改期，之后每次收取{fee}元。",
    "在{城}机场遗失的物品会保管{day}天，凭编号{ref}到服务台领取。",
    "{城}的协议酒店含早餐，连住{day}晚可以减免{fee}元。",
)


def _slots(rng: Random) -> dict[str, object]:
    return {
        "city": rng.choice(CITIES),
        "城": rng.choice(CHINESE_CITIES),
        "cabin": rng.choice(CABINS),
        "day": rng.randint(2, 28),
        "fee": rng.randint(20, 900),
        "ref": reference(rng),
    }


def reference(rng: Random) -> str:
    return "".join(rng.choices(ascii_uppercase, k=4)) + str(rng.randint(10, 99))


def question(rng: Random) -> tuple[str, str]:
    """Return an intent, and a question that has it."""
    intent = rng.choice(list(_QUESTIONS))
    return intent, rng.choice(_QUESTIONS[intent]).format_map(_slots(rng))


def passage(rng: Random, sentences: int) -> str:
    return " ".join(rule.format_map(_slots(rng)) for rule in rng.choices(_RULES, k=sentences))


def itinerary(rng: Random, legs: int) -> dict[str, object]:
    def leg() -> dict[str, object]:
        return {
            "from": rng.choice(CITIES),
            "to": rng.choice(CHINESE_CITIES),
            "date": f"2027-05-{rng.randint(1, 28):02}",
            "cabin": rng.choice(CABINS),
            "fare": {"amount": rng.randint(4000, 90_000) / 100, "refundable": rng.random() < 0.5},
        }

    return {"reference": reference(rng), "legs": [leg() for _ in range(legs)]}
