"""What wfq assumes of Celery and kombu."""

import json
import ssl

from wfq.model.runs import AttemptId
from wfq.tasks.app import make_app
from wfq.tasks.hints import TASK, celery_queue, make_hint

ATTEMPT = AttemptId("run", "step", 1)


def test_a_hint_says_nothing_that_celery_would_not(fleet):
    app = make_app(fleet.url, fleet.prefix)
    label, queue = "w/step", celery_queue("general")
    with app.connection_for_write() as connection:
        how = {"task_id": str(ATTEMPT), "shadow": label, "root_id": "run", "connection": connection}
        app.send_task(TASK, [str(ATTEMPT)], {}, queue=queue, **how)
    [celerys] = map(json.loads, fleet.hints())
    ours = json.loads(make_hint(ATTEMPT, label, "general"))

    assert ours["headers"].items() <= celerys["headers"].items()
    assert ours["properties"]["delivery_info"] == celerys["properties"]["delivery_info"]
    body = app.amqp.as_task_v2(str(ATTEMPT), TASK, [str(ATTEMPT)], {}).body
    assert json.loads(ours["body"]) == list(body)


def test_a_tls_url_verifies_the_certificate():
    connection = make_app("rediss://localhost:1/0", "wfq:").connection_for_read()
    assert connection.ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
