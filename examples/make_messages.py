"""Write messages.csv into the current folder: synthetic text messages, one in five of them spam."""

import numpy as np
import pandas as pd

COMMON = "the to you a and is in for on at your we it have can this now today just be"
HAM = "lunch sorry home later mum love tonight meeting bus dinner thanks tired ok work"
SPAM = "free win prize claim cash urgent offer winner voucher reply guaranteed bonus"


def message(is_spam, rng):
    words = list(rng.choice(COMMON.split(), rng.integers(3, 11)))
    for _ in range(rng.integers(2, 5)):
        topic = SPAM if rng.random() < (0.75 if is_spam else 0.03) else HAM
        words.append(rng.choice(topic.split()))
    rng.shuffle(words)
    if rng.random() < (0.5 if is_spam else 0.02):
        words += ["call", f"09{rng.integers(10**8):08}"]
    return " ".join(words).capitalize()


rng = np.random.default_rng(0)
spam = rng.random(1500) < 0.2
table = {
    "message": [message(each, rng) for each in spam],
    "hour": np.where(spam, rng.integers(8, 18, len(spam)), rng.integers(24, size=len(spam))),
    "class": np.where(spam, "spam", "ham"),
}
pd.DataFrame(table).to_csv("messages.csv", index=False)
