"""SIGKILL for each of `eigenlink serve`'s processes, under traffic."""

import random
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

from eigenlink.replica import Sites
from eigenlink.runtime.embedded import borrowed_redis
from eigenlink.storage.redis.connection import Database
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served, is_alive
from tests.support.steady import Steady, insist, start_fitted, wait_for_workers


class Victim(ExitStack):
    """A service, with a method for each way to kill it."""

    def __init__(self, folder, seed):
        super().__init__()
        self._folder, self._rng = folder, random.Random(seed)
        self._service = self.enter_context(Served(folder))
        self._url = self.enter_context(borrowed_redis(folder))
        self.api = self._service.api

    def an_api_process(self):
        wait_for(lambda: self._service.find("eigenlink_service")[1:])[0].kill()

    def the_api(self):
        wait_for(lambda: self._service.find("eigenlink_service"))[0].kill()

    def a_fold_in(self):
        # Dated, so that a retry adds nothing.
        moment = {"time": time.time()}
        insist(self.api, "POST", "/v1/events", [e | moment for e in traffic.visits(600, each=1)])
        wait_for(lambda: self._is_leased("fold-in"))
        self._service.find("eigenlink_worker fold-in")[0].kill()

    def a_refit(self):
        with suppress(psutil.NoSuchProcess):
            self._refitting()[-1].kill()

    def a_refits_worker(self):
        worker, *jobs = self._refitting()
        worker.kill()
        wait_for(lambda: not any(map(is_alive, jobs)))

    def redis(self):
        insist(self.api, "GET", "/readyz")
        pid = int(Database(self._url).info("server")["process_id"])
        next(process for process in self._service.tree() if process.pid == pid).kill()

    def the_whole_tree(self):
        self._service.kill_tree()
        self._start_again()

    def the_parent(self):
        parent, *children = self._service.tree()
        parent.kill()
        wait_for(lambda: not any(map(is_alive, children)))
        self._start_again()

    def _refitting(self):
        wait_for(lambda: insist(self.api, "POST", "/v1/refit") and self._is_leased("refit"))
        time.sleep(self._rng.uniform(0, 0.2))
        return self._service.find("eigenlink_worker refit")

    def _is_leased(self, name):
        return Sites(Database(self._url)).get().store.jobs.is_leased(name)

    def _start_again(self):
        self._service = self.enter_context(Served(self._folder, port=self._service.port))


KILLS = [
    *(Victim.a_fold_in, Victim.a_refit, Victim.a_refits_worker, Victim.an_api_process),
    *(Victim.the_api, Victim.redis, Victim.the_parent, Victim.the_whole_tree),
]


def test_nothing_is_lost_or_doubled_and_the_work_resumes(tmp_path):
    with Victim(tmp_path, seed=0) as victim:
        start_fitted(victim.api)
        with Steady(victim.api) as steady:
            # A second kill of a refit would have to sit out the first one's lease.
            for kill in (kill for kill in KILLS if kill is not Victim.a_refit):
                kill(victim)
                steady.wait_for_more()
        wait_for_workers(victim.api)


@pytest.mark.trial
@pytest.mark.parametrize("seed", range(5))
def test_ten_kills_at_random_moments(tmp_path, seed):
    rng, slowest = random.Random(seed), 0
    kills = KILLS + rng.sample(KILLS, 10 - len(KILLS))
    with Victim(tmp_path, seed) as victim:
        start_fitted(victim.api)
        with Steady(victim.api) as steady:
            for kill in rng.sample(kills, len(kills)):
                if rng.random() < 0.5:
                    insist(victim.api, "POST", "/v1/refit")
                time.sleep(rng.uniform(0, 1))
                kill(victim)
                killed = time.monotonic()
                steady.wait_for_more()
                wait_for_workers(victim.api)
                slowest = max(slowest, time.monotonic() - killed)
    print(f"{len(steady.acknowledged):,} events held once; all work resumed within {slowest:.0f} s")
    assert slowest < 60
