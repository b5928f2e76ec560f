import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from assay.mcp.server import build_server
from assay.mcp.tools import Tools
from assay.settings.load import Overrides
from tests.support.cli import finding_these, reported


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


async def review(client, script, **arguments):
    while "tasks" in (result := json.loads(await call(client, "review", **arguments))):
        for task in result["tasks"]:
            answer = script(task, await call(client, "get_task", task_id=task["id"]))
            await call(client, "answer_task", task_id=task["id"], answer=answer)
    return result


def test_an_agent_drives_a_whole_review_over_stdio(repo):
    repo.branch({"a.py": "x = 1\n"}, {"a.py": "x = 1 / 0\n"})
    arguments = ["-m", "assay", "mcp", "-C", str(repo.path)]

    async def session():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"review", "triage", "get_task", "answer_task", "show", "why"}
            result = await review(client, finding_these(reported("a.py", "1 / 0")))
            assert [(f["start_line"], f["evidence"]) for f in result["findings"] if "bug-hunter" in f["sources"]]
            assert json.loads(await call(client, "show"))["id"] == result["id"]
            refused = await client.call_tool("answer_task", {"task_id": "../x", "answer": {}})
            assert refused.is_error
            assert "No task '../x' is waiting" in refused.content[0].text

    asyncio.run(session())


def test_with_posting_allowed_a_review_is_posted_once(github, tmp_path):
    pull = github.pull({"a.txt": "one\n"}, {"a.txt": "two\n"})
    pull.thread("dana", "a.txt", 1, "Why two?")
    server = build_server(Tools(tmp_path, Overrides({"model": "agent"})), allow_post=True)

    async def session():
        async with Client(server) as client:
            result = await review(client, finding_these(reported("a.txt", "two")), target=pull.url)
            assert "waiting" in await call(client, "triage", pull=pull.url)
            assert json.loads(await call(client, "why", pull="acme/shop#1"))["status"] is None
            assert github.writes == []
            return [json.loads(await call(client, "post", review_id=result["id"]))["already"] for _ in range(2)]

    assert asyncio.run(session()) == [False, True]
    assert len(github.writes) == 1
