"""Generated traffic with planted structure: each visitor keeps to one topic."""

import random

TOPICS = ("jazz", "chess", "birds", "bread")


def page(topic, number):
    return f"https://example.org/{topic}/{number}"


def topic_of(item):
    return item.split("/")[3]


def visits(users=200, pages=20, each=6, seed=0):
    rng = random.Random(seed)
    events = [
        {"user": f"u{user}", "item": page(TOPICS[user % len(TOPICS)], number)}
        for user in range(users)
        for number in rng.sample(range(pages), each)
    ]
    return rng.sample(events, len(events))


def ratings(users=120, pages=10, each=16, seed=0):
    """Each visitor gives their own topic 5 or 4, and the others 1 or 2."""
    rng = random.Random(seed)
    everything = [page(topic, number) for topic in TOPICS for number in range(pages)]
    return [
        {
            "user": f"u{user}",
            "item": item,
            "rating": rng.choice((4, 5) if topic_of(item) == TOPICS[user % 4] else (1, 2)),
        }
        for user in range(users)
        for item in rng.sample(everything, each)
    ]
