"""A trajectory of each shape."""

import json
from pathlib import Path


def decided(chosen, question=None, reasoning="", **more):
    raw = {"question": question or chosen, "chosen": chosen, "reasoning": reasoning, **more}
    return {"ts": 1767225600000, "type": "decision", "content": chosen, "raw": raw}


RAW = {
    "id": "traj_raw",
    "version": 1,
    "task": {"title": "Move the queue to Redis"},
    "status": "abandoned",
    "startedAt": "2026-01-01T00:00:00.000Z",
    "projectId": "/Users/dev/shop",
    "chapters": [
        {
            "events": [
                decided("skip", "Whether to skip deploy", 'Upstream dependency "test" failed'),
                decided(
                    "Keep jobs in one table",
                    reasoning="See /Users/dev/shop/jobs.py.",
                    alternatives=["a table each", {"option": "files", "reason": "no locking"}],
                ),
                decided("Skip the cache on retries"),
                {"ts": 1767225660000, "type": "note", "content": "Abandoned: jobs were lost"},
            ]
        }
    ],
    "retrospective": {
        "summary": "Gave up after a restart.",
        "approach": "Standard approach",
        "learnings": ['"build" (2 attempts) succeeded after retries — add instructions.', "N/A"],
    },
}

COMPACTED = {
    "id": "compact_week",
    "type": "compacted",
    "summary": {"totalDecisions": 2},
    "decisionGroups": [
        {"decisions": [decided("Sign webhooks")["raw"], decided("Ship on Mondays")["raw"]]}
    ],
    "decisions": [decided("Sign all webhooks with a rotating key", "How do we trust them?")["raw"]],
    "conventions": [
        {"pattern": "Name migrations by date", "rationale": "They sort.", "scope": "db"}
    ],
    "lessons": [{"lesson": "Clocks drift in CI", "recommendation": "Pin the time."}],
    "openQuestions": ["Resolved: it shipped.", "Who owns the pager?"],
}

PER_RUN = {
    "id": "run_7",
    "projectId": "shop",
    "task": {"title": "Pick a search engine"},
    "status": "completed",
    "startedAt": "2026-01-02T00:00:00Z",
    "decisions": [
        decided("FTS5", "Which search engine?", "No server.", alternatives=["Solr"])["raw"]
    ],
    "retrospective": {"summary": "Chose.", "approach": "Measured", "learnings": ["Stemming helps"]},
}


def save(path, document):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path
