"""Reading a file as a guest: interrupts, notebooks, threads and the temporary folder."""

import gzip
import os
import signal
import subprocess
import sys
import tempfile
import threading

import nbclient
import nbformat
import pytest

import rankcut as rk
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.files.session import open_session
from tests import test_files
from tests.test_files import CLEAN, FORMATS, assert_clean

write = test_files.write

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)"
SPILLING = "SELECT count(DISTINCT md5(i::VARCHAR)) FROM range(5000000) t(i)"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.mark.parametrize("is_running", [False, True])
def test_an_interrupt_stops_the_query_before_it_is_raised(scratch, is_running):
    """It comes before DuckDB has the query, or once DuckDB reports progress on it."""
    ended = []

    def interrupt(session):
        while is_running and session.connection.query_progress() < 0:
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def query(session):
        sender = threading.Thread(target=interrupt, args=[session])
        sender.start()
        if not is_running:
            sender.join()
        try:
            session.connection.sql(ENDLESS).fetchall()
        finally:
            ended.append(True)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), open_session(Budget()) as session:
            session.run(lambda: query(session), "Reading")
    finally:
        signal.signal(signal.SIGINT, handler)
    assert ended
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("suffix", ["parquet", "jsonl.gz"])
def test_an_interrupt_at_every_query_of_a_read(write, scratch, suffix):
    script = """
import itertools, os, signal, sys, rankcut as rk
from rankcut.inputs.files.session import Session
signal.signal(signal.SIGINT, signal.default_int_handler)
run = Session.run
def interrupting(self, query, description):
    def interrupted():
        os.kill(os.getpid(), signal.SIGINT)
        return query()
    return run(self, interrupted if next(calls) == moment else query, description)
Session.run = interrupting
for moment in itertools.count():
    calls = itertools.count()
    try:
        rk.segments("y", "s", by="y", data=sys.argv[1])
    except KeyboardInterrupt:
        assert not os.listdir(os.environ["TMPDIR"])
    else:
        sys.exit(print(moment == next(calls) > 3))
"""
    done = python(script, write(FORMATS[suffix], f"scores.{suffix}"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "True\n", "")


def test_termination_while_reading_standard_input_leaves_no_copy(scratch):
    script = """
import signal, sys, rankcut as rk
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
rk.evaluate("y", "s", data="-")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as reader:
        reader.stdin.write(CLEAN.encode() * 50_000)  # more than a pipe holds, so it is being read
        reader.stdin.flush()
        assert list(scratch.glob("*/*"))
        reader.terminate()
        reader.stdin.close()
        assert reader.wait(60) == 143
    assert not list(scratch.iterdir())


def test_a_temporary_folder_that_cannot_be_written(write, scratch):
    scratch.rmdir()
    for suffix in ("csv", "parquet", "jsonl"):
        assert_clean(write(FORMATS[suffix], f"scores.{suffix}"))
    for suffix in ("xlsx", "jsonl.gz"):
        with pytest.raises(rk.RankcutError, match=r"temporary folder.*No such file.*TMPDIR"):
            assert_clean(write(FORMATS[suffix], f"scores.{suffix}"))
    with pytest.raises(rk.RankcutError, match="TMPDIR"), open_session(Budget(10**8)) as session:
        session.rows(SPILLING)


def test_a_full_temporary_folder(write, scratch):
    """A limit on the size of files stands in for a full disk."""
    script = f"""
import resource, sys, rankcut as rk
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.files.session import open_session
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
def spill():
    with open_session(Budget(10**8)) as session:
        session.rows({SPILLING!r})
files = "-", sys.argv[1], sys.argv[2], rk.File(sys.argv[2], encoding="cp1252")
for read in [spill, *(lambda data=data: rk.evaluate("y", "s", data=data) for data in files)]:
    try:
        read()
    except rk.RankcutError as error:
        print(isinstance(error, rk.InputError), error)
"""
    content = "y s\n" + "0 0.25\n1 0.5\n" * 500
    paths = write(gzip.compress(content.encode()), "a.gz"), write(content)
    done = python(script, *paths, input=content, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    expected = f"False The temporary folder {str(scratch)!r} cannot be written to (File too large)"
    assert [line[: len(expected)] for line in done.stdout.splitlines()] == [expected] * 5
    assert not list(scratch.iterdir())


def test_duckdb_starts_no_threads_past_the_limit():
    script = """
import psutil, threading
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.files.session import open_session
before = {thread.id for thread in psutil.Process().threads()}
with open_session(Budget()) as session:
    setting = session.connection.sql("SELECT current_setting('threads')").fetchall()
    while len({thread.id for thread in psutil.Process().threads()} - before):
        pass  # until the thread of the last query is gone
print(setting)
"""
    assert python(script, env=os.environ | {"OMP_NUM_THREADS": "1"}).stdout == "[(1,)]\n"


def test_reading_in_a_notebook_without_ipywidgets(write, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    code = f"""
import sys
sys.modules["ipywidgets"] = None
import rankcut as rk
print(rk.evaluate("y", "s", data={str(write(CLEAN))!r}).n_rows)
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbclient.NotebookClient(notebook, timeout=120).execute()
    assert "".join(output["text"] for output in notebook.cells[0].outputs) == "6\n"


def test_an_interrupt_while_a_large_read_imports_is_not_lost(write):
    script = """
import os, signal, sys, rankcut as rk
from rankcut.inputs.engines.budget import Budget
signal.signal(signal.SIGINT, signal.default_int_handler)
Budget.rows = lambda *_: 0
sent = []
def interrupt(event, arguments):
    if event == "import" and arguments[0].startswith("pandas.") and not sent:
        sent.append(True)
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
try:
    rk.evaluate("y", "s", data=sys.argv[1])
except KeyboardInterrupt:
    print(bool(sent))
else:
    print(not sent)
"""
    assert python(script, write(CLEAN)).stdout == "True\n"
