"""The obvious service: a job for each user who is posted, and a sorted set as their cached list.

It has no keys, checks nothing and syncs once a second, all of which is in its favour.
"""

import io
import os
import time
from functools import lru_cache
from typing import Any

import numpy as np
from flask import Flask, request
from redis import Redis
from rq import Queue
from scipy.sparse import coo_array
from scipy.sparse.linalg import svds

RANK, CACHED = 64, 50

app = Flask(__name__)
store: Any = Redis.from_url(os.environ["BASELINE_REDIS"])
jobs = Queue(connection=store, default_timeout=3600)


@app.post("/v1/events")
def record() -> tuple[dict[str, Any], int]:
    events = request.get_json()
    with store.pipeline(transaction=False) as writes:
        for event in events:
            writes.sadd("users", event["user"])
            writes.hset(f"visits:{event['user']}", event["item"], int(time.time()))
        writes.execute()
    if store.exists("fits"):
        for user in {event["user"] for event in events}:
            jobs.enqueue(update_list, user, result_ttl=0)
    return {"accepted": len(events), "rejected": []}, 202


@app.get("/v1/recommendations")
def recommend() -> dict[str, Any]:
    last = int(request.args.get("n", 10)) - 1
    best = store.zrange(f"list:{request.args['user']}", 0, last, desc=True, withscores=True)
    return {"items": [{"item": item.decode(), "score": score} for item, score in best]}


def update_list(user: str) -> None:
    items, positions, basis = _model(store.get("fits"))
    visited = [positions[item] for item in store.hkeys(f"visits:{user}") if item in positions]
    scores = basis @ basis[visited].sum(0)
    scores[visited] = -np.inf
    best = {items[at]: float(scores[at]) for at in scores.argpartition(-CACHED)[-CACHED:]}
    store.pipeline().delete(f"list:{user}").zadd(f"list:{user}", best).execute()


def fit() -> None:
    with store.pipeline(transaction=False) as reads:
        for user in store.smembers("users"):
            reads.hkeys(b"visits:" + user)
        histories = reads.execute()
    items, columns = np.unique([item for each in histories for item in each], return_inverse=True)
    rows = np.arange(len(histories)).repeat([len(each) for each in histories])
    basis = svds(coo_array((np.ones(len(rows), np.float32), (rows, columns))).tocsr(), RANK)[2].T
    np.savez(packed := io.BytesIO(), items=items, basis=np.ascontiguousarray(basis))
    store.pipeline().set("model", packed.getvalue()).incr("fits").execute()


@lru_cache(maxsize=1)
def _model(version: bytes) -> tuple[list[bytes], dict[bytes, int], Any]:
    arrays = np.load(io.BytesIO(store.get("model")))
    items = arrays["items"].tolist()
    return items, {item: at for at, item in enumerate(items)}, arrays["basis"]
