import threading
from concurrent.futures import ThreadPoolExecutor

from tests.by_hand import coordinate, perform_next, settle
from tests.fleet import shell
from tests.waiting import wait_until
from wfq.ledger import runs
from wfq.model.outcome import Outcome
from wfq.model.times import DAY, format_instant

ASK = {"ask": {"kind": "human", "prompt": "Pay?"}}
SECRET = Outcome("succeeded", b"12345678901234567890123")


def start(caller, workflow, **body):
    return caller.post(f"/v1/workflows/{workflow}/runs", json=body).json()["run_id"]


def pages(caller, path, **query):
    while True:
        page = caller.get(path, params=query).json()
        yield [row["run_id"] for row in page[path.rpartition("/")[2]]]
        if not page["next"]:
            return
        query["cursor"] = page["next"]


def test_an_option_in_the_wrong_place_starts_nothing(fleet, api):
    fleet.deploy("one")
    reply = api.caller("enqueue").post("/v1/workflows/one/runs?key=k", json={})
    assert reply.status_code == 422
    assert "takes only wait. Other options go in the JSON body" in reply.json()["detail"]
    assert fleet.keys("run:*") == []


def test_a_wait_gives_the_report_at_the_end_or_when_its_time_is_up(fleet, api):
    fleet.deploy("one")
    caller, route = api.caller("enqueue"), "/v1/workflows/one/runs"
    early = caller.post(f"{route}?wait=1ms", json={"key": "k"})
    assert (early.status_code, early.json()["status"]) == (202, "queued")
    run_id = early.json()["run_id"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(caller.get, f"/v1/runs/{run_id}?wait=1m")
        wait_until(lambda: len(api.watch) == 1)
        perform_next(fleet, coordinate(fleet), outcome=SECRET)
    assert waiting.result().json() == fleet.client.get_run(run_id).inspect()
    assert waiting.result().json()["output"] == {"only": 12345678901234567890123}
    assert "needs a unit" in caller.get(f"/v1/runs/{run_id}?wait=30").text
    assert caller.get(f"/v1/runs/{run_id}?wait=1h").status_code == 422


def test_without_read_a_token_reaches_a_run_only_by_its_whole_id(fleet, api):
    fleet.deploy("one")
    shop = api.caller("enqueue")
    run_id = start(shop, "one")
    assert shop.get(f"/v1/runs/{run_id}").status_code == 200
    for reply in (shop.get(f"/v1/runs/{run_id[:35]}"), shop.post(f"/v1/runs/{run_id[0]}/stop")):
        assert (reply.status_code, reply.json()["code"]) == (404, "unknown-run")
    assert api.caller("read").get(f"/v1/runs/{run_id[:8]}").json()["run_id"] == run_id


def test_confidential_values_are_handed_over_once_and_never_by_a_get(fleet, api):
    fleet.deploy("payroll", data_class="confidential")
    caller = api.caller("enqueue")
    run = f"/v1/runs/{start(caller, 'payroll')}"
    perform_next(fleet, coordinate(fleet), outcome=SECRET)
    assert not caller.get(f"{run}?wait=1s").json()["values_shown"]
    assert not api.caller("read").post(f"{run}/result").json()["values_shown"]
    assert caller.post(f"{run}/result").json()["output"] == {"only": 12345678901234567890123}
    assert not caller.post(f"{run}/result").json()["values_shown"]


def test_of_two_callers_that_have_both_read_a_confidential_result_one_gets_it(
    fleet, api, monkeypatch
):
    fleet.deploy("payroll", data_class="confidential")
    caller = api.caller("enqueue")
    result = f"/v1/runs/{start(caller, 'payroll')}/result"
    perform_next(fleet, coordinate(fleet), outcome=SECRET)
    both, read = threading.Barrier(2, timeout=60), runs.read

    def read_together(*which):
        stored = read(*which)
        both.wait()
        return stored

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(runs, "read", read_together)
        replies = [reply.json() for reply in pool.map(caller.post, [result] * 2)]
    told = sorted((reply["values_shown"], "1234567890123" in str(reply)) for reply in replies)
    assert told == [(False, False), (True, True)]


def test_a_run_is_stopped_and_then_continued_once(fleet, api):
    fleet.deploy("one", {"a": shell(), "b": shell(needs=["a"])})
    caller = api.caller("enqueue")
    run = f"/v1/runs/{start(caller, 'one')}"
    assert caller.post(f"{run}/retry").json()["code"] == "not-runnable"
    assert caller.post(f"{run}/stop").json()["stopping"]
    coordinator = coordinate(fleet)
    assert not caller.post(f"{run}/stop").json()["stopping"]

    assume = {"assume": {"a": 5}}
    assert caller.post(f"{run}/retry", json=assume).status_code == 403
    first = api.caller("enqueue", "approve").post(f"{run}/retry", json=assume)
    again = caller.post(f"{run}/retry")
    assert (first.status_code, again.status_code) == (202, 200)
    assert again.json() == first.json() | {"duplicate": True}
    settle(coordinator)
    assert caller.get(f"/v1/runs/{first.json()['run_id']}").json()["steps"]["a"]["output"] == 5


def test_a_decision_records_the_tokens_name(fleet, api):
    fleet.deploy("refund", ASK, data_class="confidential")
    run_id = start(api.caller(), "refund", input={"amount": 9})
    coordinator, desk = coordinate(fleet), api.caller("approve", name="desk")
    [asked] = desk.get("/v1/approvals").json()["approvals"]
    assert (asked["run_id"], asked["input_withheld"]) == (run_id, "confidential")
    whole = f"/v1/runs/{run_id}/approvals"
    assert desk.get(whole).json()["approvals"] == fleet.client.get_run(run_id).approvals()
    assert api.caller("read").get(whole).json()["approvals"] == [asked]

    route = f"/v1/runs/{run_id}/steps/ask/decision"
    assert desk.post(route, json={"approved": "yes"}).status_code == 422
    assert desk.post(route, json={"approved": True, "by": "ana"}).status_code == 200
    late = desk.post(route, json={"approved": False})
    assert (late.status_code, late.json()["code"]) == (409, "already-decided")
    settle(coordinator)
    assert fleet.ledger()[0]["steps"]["ask"]["decision"]["by"] == "ana via token:desk"


def test_pages_neither_skip_nor_repeat_while_runs_come_and_go(fleet, api):
    fleet.deploy("one", ASK, max_concurrent_runs=3)
    caller = api.caller()
    ids = [start(caller, "one") for _ in range(5)]
    later = [start(caller, "one", start_at=far(fleet)) for _ in range(3)]
    coordinator = coordinate(fleet)

    def listed(path="/v1/runs", **query):
        return [run for page in pages(caller, path, limit=2, **query) for run in page]

    assert listed(status="queued") == ids[3:] + sorted(later)
    assert sorted(listed(status="active")) == sorted(ids[:3])
    assert listed("/v1/approvals") == ids[:3]

    def stop(run_id):
        caller.post(f"/v1/runs/{run_id}/stop")
        settle(coordinator)

    for run_id in ids[:4]:
        stop(run_id)
    paging = pages(caller, "/v1/runs", limit=2, workflow="one")
    assert next(paging) == [ids[3], ids[2]]
    stop(ids[4])
    assert list(paging) == [[ids[1], ids[0]]]
    assert listed(status="stopped") == ids[::-1]
    assert listed(status="failed") == listed(since="2999-01-01T00:00:00Z") == []
    assert caller.get("/v1/runs?cursor=%2B").status_code == 422


def far(fleet):
    return format_instant((fleet.store.now() // DAY + 2) * DAY)


def test_a_namespace_confines_every_route_about_runs(fleet, api):
    names, admin = ("shop/ask", "shopping/ask"), api.caller()
    for name in names:
        fleet.deploy(name, ASK)
    live, ended = ([start(admin, name) for name in names] for _ in range(2))
    for run_id in ended:
        admin.post(f"/v1/runs/{run_id}/stop")
    coordinate(fleet)
    shop = api.caller("admin", namespace="shop")
    assert list(pages(shop, "/v1/runs")) == [ended[:1]]
    assert list(pages(shop, "/v1/runs", status="active")) == [live[:1]]
    assert list(pages(shop, "/v1/approvals")) == [live[:1]]
    assert "shopping" not in shop.post("/v1/workflows/shop/pingask/runs").text

    assert shop.get(f"/v1/runs/{live[0][:8]}").json()["run_id"] == live[0]
    theirs, nobodys = (shop.get(f"/v1/runs/{start}") for start in (live[1][:8], "nothing!"))
    assert theirs.text.replace(live[1][:8], "nothing!") == nobodys.text

    other = f"/v1/runs/{live[1]}"
    refused = [
        *(shop.get(f"{other}{rest}") for rest in ("", "/events", "/approvals")),
        *(shop.post(f"{other}/{verb}") for verb in ("stop", "result")),
        shop.post(f"{other}/steps/ask/decision", json={"approved": True}),
        shop.post(f"/v1/runs/{ended[1]}/retry"),
        shop.post("/v1/workflows/shopping/ask/runs"),
        shop.post("/v1/workflows/shopping/ask/runs/batch", json={"runs": [{}]}),
        *(shop.get(f"/v1/{each}?workflow=shopping/ask") for each in ("runs", "approvals")),
        shop.get("/metrics"),
    ]
    assert {reply.status_code for reply in refused} == {403}
    assert shop.post(f"/v1/runs/{ended[0]}/retry").status_code == 202
