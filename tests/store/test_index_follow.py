"""`Index.follow`, alone and in real Django and Flask sites under gunicorn."""

import gc
import multiprocessing
import os
import shutil
import signal
import sys
import threading

import psutil
import pytest

from foretype import ForetypeError, Index
from foretype.store.files import locked
from tests.store.shop import answer, edition, recall
from tests.support.processes import Process, Server, free_port, wait_until
from tests.support.stores import block, publish

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
FORK = multiprocessing.get_context("fork")
START = """
import os
from foretype import Index

index = Index.follow(os.environ["STORE"])
"""
SITES = {
    "flask": """
from flask import Flask, request

app = Flask(__name__)
app.get("/")(lambda: {"worker": os.getpid(), "rows": index.suggest(request.args["q"])})
""",
    "django": """
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

def suggest(request):
    return JsonResponse({"worker": os.getpid(), "rows": index.suggest(request.GET["q"])})

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], SECRET_KEY="test")
urlpatterns, app = [path("", suggest)], get_wsgi_application()
""",
}


def test_it_follows_versions_blocks_and_catalogue_changes(tmp_path):
    first = publish(tmp_path, edition(1))
    with Index.follow(tmp_path) as index:
        suggest, held = index.suggest, index.current
        assert (index.version, suggest("red")) == (first, answer(1))
        publish(tmp_path, edition(2))
        wait_until(lambda: suggest("red") == answer(2))
        block(tmp_path, "socks")
        recall(tmp_path, "red scarf")
        wait_until(lambda: [each.text for each in index.explain("red")] == ["red shoes 2"])
        assert held.suggest("red") == answer(1)
    with pytest.raises(ForetypeError, match="closed"):
        suggest("red")


def test_a_site_starts_before_its_store_and_outlives_it(tmp_path, caplog):
    store = tmp_path / "store"
    with Index.follow(store, cache_dir=tmp_path / "cache") as index:
        with pytest.raises(ForetypeError, match="there is no store at"):
            index.suggest("red")
        publish(store, edition(1))

        def is_served():
            try:
                return index.suggest("red") == answer(1)
            except ForetypeError:
                return False

        wait_until(is_served)
        caplog.clear()
        shutil.rmtree(store)
        wait_until(lambda: "there is no store at" in caplog.text)
        assert is_served()


def test_an_index_that_is_dropped_leaves_no_thread(tmp_path):
    publish(tmp_path, edition(1))
    before = {*threading.enumerate()}
    assert Index.follow(tmp_path).suggest("red") == answer(1)
    gc.collect()
    wait_until(lambda: {*threading.enumerate()} <= before)


def test_the_first_call_after_a_fork_knows_of_a_block_made_since(tmp_path):
    publish(tmp_path, edition(1))
    ours, theirs = FORK.Pipe()
    with Index.follow(tmp_path) as index:
        child = FORK.Process(target=lambda: theirs.send(index.suggest(theirs.recv())), daemon=True)
        child.start()
        block(tmp_path, "socks")
        ours.send("red")
        assert ours.poll(20)
        assert ours.recv() == ["red shoes 1", "red scarf"]
        child.join()


def test_a_forked_process_does_not_keep_the_lock_of_a_parent_that_died(tmp_path):
    script = f"""if True:
        import os, pathlib, signal
        from foretype.store.files import locked
        with locked(pathlib.Path({str(tmp_path / "lock")!r})):
            if os.fork():
                os._exit(0)
            print("forked", flush=True)
            signal.pause()
    """
    with Process(sys.executable, "-c", script) as parent:
        wait_until(lambda: parent.popen.poll() == 0 and "forked" in parent.log)
        with locked(tmp_path / "lock", wait=False):
            os.killpg(parent.popen.pid, 0)  # the child still lives


@pytest.mark.parametrize("framework", SITES)
def test_every_worker_of_a_preloaded_site_keeps_up(tmp_path, framework):
    store, port = tmp_path / "store", free_port()
    publish(store, edition(1))
    (tmp_path / "shop.py").write_text(START + SITES[framework])
    options = "--preload", "--workers=2", "--threads=2", f"--bind=127.0.0.1:{port}"
    command = sys.executable, "-m", "gunicorn", "--chdir", tmp_path, *options, "shop:app"
    env = {"STORE": str(store), "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    with Server(*command, port=port, env=env, probe="/?q=red") as site:

        def workers_that_give(rows):
            workers = set()

            def both_do():
                reply = site.get("/?q=red").json
                workers.update([reply["worker"]] * (reply["rows"] == rows))
                return len(workers) == 2

            wait_until(both_do, 60)
            return workers

        first = workers_that_give(answer(1))
        assert first == {child.pid for child in psutil.Process(site.popen.pid).children()}
        block(store, "socks")
        assert workers_that_give(["red shoes 1", "red scarf"]) == first
        os.kill(first.pop(), signal.SIGKILL)
        publish(store, edition(2))
        assert workers_that_give(["red shoes 2", "red scarf"]) > first
