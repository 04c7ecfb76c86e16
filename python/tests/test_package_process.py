"""The package's child process: it is reused, and ends with its parent."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import photoz


def children(process=None):
    return [
        child for child in (process or psutil.Process()).children() if is_alive(child) and "pipe" in child.cmdline()
    ]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start(mock, tmp_path):
    """Starts a script that has a model and galaxies, and waits for its first line."""
    started = []

    def run(code):
        start = f"import os, sys, photoz; model = photoz.load('sdss'); galaxies = photoz.read({str(mock)!r})\n"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        started.append(
            psutil.Popen([sys.executable, "-uc", start + code], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes)
        )
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield run
    for script in started:
        script.stdin.close()
        script.stdout.close()
        if script.poll() is None:
            script.kill()
        script.wait()


def test_one_child_serves_many_calls_and_is_replaced_if_it_dies(mock):
    model, galaxies = photoz.load("sdss"), pq.read_table(mock)[:100]
    first = model.estimate(galaxies)
    before = children()
    with pytest.raises(photoz.PhotozError):
        model.estimate(galaxies, keep="nothing")
    photoz.evaluate(photoz.load("sdss").estimate(galaxies, pdf=True))
    assert children() == before
    for child in before:
        child.kill()
        wait_until(lambda child=child: not is_alive(child) and (not child.is_running() or child.num_threads() == 1))
    assert model.estimate(galaxies).equals(first)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
def test_a_model_works_in_parallel(mock, method):
    model, galaxies = photoz.load("sdss"), pq.read_table(mock)[:600]
    whole = model.estimate(galaxies)
    parts = [galaxies.take(list(range(start, start + 100))) for start in range(0, 600, 100)]
    with ThreadPoolExecutor(3) if method == "threads" else multiprocessing.get_context(method).Pool(2) as pool:
        for number, result in enumerate(pool.map(model.estimate, parts)):
            assert result.equals(whole.slice(100 * number, 100))
    assert model.estimate(galaxies).equals(whole)


TRAIN = "photoz.train(galaxies, survey='sdss', epochs=100000, workers=1)"


def test_ctrl_c_stops_the_work_and_the_next_call_succeeds(start, tmp_path):
    script = start(f"""
try:
    print('ready'); {TRAIN}
except KeyboardInterrupt:
    print(len(model.estimate(galaxies[:7]))); sys.stdin.read()""")
    (child,) = children(script)
    wait_until(lambda: any(tmp_path.glob("*/.photoz-*")))
    os.killpg(script.pid, signal.SIGINT)
    assert script.stdout.readline() == "7\n"
    assert not is_alive(child)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("busy", [False, True])
def test_the_child_ends_with_a_killed_parent_that_has_forked(start, tmp_path, busy):
    fork = "if os.fork() == 0: sys.stdin.read(); os._exit(0)\n"
    script = start(fork + f"print('ready'); {TRAIN if busy else 'sys.stdin.read()'}")
    (child,) = children(script)
    if busy:
        wait_until(lambda: any(tmp_path.glob("*/.photoz-*")))
        if sys.platform == "linux":  # the rows are not copied to disk
            assert sum(path.lstat().st_size for path in tmp_path.glob("*/*")) < 1000
    script.kill()
    wait_until(lambda: not is_alive(child))
    assert not any(tmp_path.iterdir())


def test_a_child_that_is_killed_at_work_is_an_error(start, tmp_path):
    script = start(f"try:\n print('ready'); {TRAIN}\nexcept photoz.PhotozError as error: print(error)")
    wait_until(lambda: any(tmp_path.glob("*/.photoz-*")))
    children(script)[0].kill()
    assert "killed by signal 9" in script.stdout.readline()


@pytest.mark.parametrize("call", ["estimate", "explain"])
def test_an_interrupt_inside_a_frame_leaves_no_stale_reply(mock, monkeypatch, call):
    model, galaxies = photoz.load("sdss"), pq.read_table(mock)
    wanted, send = model.estimate(galaxies[5000:5010]), photoz._child.Child.send

    def cut_short(child, op, body=b"", **fields):
        if len(body) < 150_000 or fields.get("name") == "model":
            return send(child, op, body, **fields)
        monkeypatch.undo()
        child.unanswered += 1
        child.requests.write(photoz._child.PREFIX.pack(2, 1 << 30))
        raise KeyboardInterrupt

    monkeypatch.setattr(photoz._child.Child, "send", cut_short)
    with pytest.raises(KeyboardInterrupt):
        getattr(model, call)(pa.concat_tables([galaxies] * 5), **({"row": 1} if call == "explain" else {}))
    assert model.estimate(galaxies[5000:5010]).equals(wanted)
