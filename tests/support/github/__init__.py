"""A strict GitHub: real HTTP on loopback, over real git repositories, checked against GitHub's published schemas.

The `github` fixture sets GITHUB_API_URL (HOST/api/v3) and GITHUB_TOKEN (the person "reviewer", who can write), and
fails the test if a request or a reply broke the schemas. Outside pytest: `with GitHub(folder) as github: ...`.

    def test_posting(github):
        pull = github.pull({"a.py": "x = 1\\n"}, {"a.py": "x = 2\\n"}, title="Fix", body="Closes #9")
        github.fail("POST", "/reviews$", faults.ServerError(502, after=True))
        run("review", pull.url, "--post", "--yes")                  # HOST/acme/shop/pull/1, opened by "author"
        [review] = pull.reviews                                     # .user.login .state .body .commit_id .comments
        assert (review.comments[0].path, review.comments[0].line) == ("a.py", 1)
        assert [request.method for request in github.writes] == ["POST"]

Addresses   github.url, .api_url, .graphql_url, .token, .env (both variables, for a subprocess); repo.clone_url
Accounts    github.user("dana"), .bot("coderabbitai"), .delete_account("dana"); tokens from .token_for("dana"),
            .actions_token(contents="read", pull_requests="write"), .app() (.id .private_key .token()), .expire_tokens()
Repository  repo = github.repo("acme/shop", private=True), also pull.repo: .commit(files, message, branch="main"),
            .open_pull(files, ...), .grant("dana", "read"), .issue(title, body), .check_run(sha, name, conclusion),
            .status(sha, context, state), .clone(path) (a tests.support.repo.Repo whose origin is the double)
Pull        github.pull(before, after, repo=, title=, body=, author=, branch=, draft=, labels=, fork=)
            .number .url .head_sha .base_sha .branch .reviews .comments (inline) .threads .issue_comments
            .push(files), .force_push(files) (amends), .rebase(), .edit(title=, body=, base=), .set_draft(True),
            .close(), .reopen(), .merge(), .delete_fork()
            .review("dana", "COMMENT", body, comments=[{"path":, "line":, "body":}]) (event None leaves a draft),
            .thread("dana", path, line, body), .comment("dana", body); thread.reply("author", body), .resolve("author"),
            review.dismiss("dana");
            thread.id .resolved .outdated .line .comments. Files map a path to text, bytes, or None to delete it.
Faults      github.fail(method, pattern, fault, times=1, skip=0). The pattern is searched in the path, which for GraphQL
            is followed by the query ("resolveReviewThread"). From `faults`: ServerError(502, after=False),
            Hang(after=False), Drop(after=False), RateLimit(403, retry_after=None, reset_in=0), GraphQLError(type,
            message), Refuse(status, message, errors). github.before(method, pattern, callback) and .after(...) run
            code around a request, such as a push mid-review.
Switches    github.down, .git_access, .old_wording, .actions_can_approve, .limits (.diff_files, .page, ...),
            .advance(seconds) (the clock that dates things and expires tokens)
Log         github.requests and .writes (.method .path .query .headers .json .status .login); .violations, which
            a test that breaks the contract on purpose must clear
Webhooks    hook = github.webhook(secret); hook.deliveries (.event .id .body .headers .send(url)) grows with each event;
            hook.take() empties it. Nothing is sent until the test sends it.
gh          github.gh("pr", "view", "1", "--repo", "acme/shop", "--json", "reviews") runs the real program

A route or GraphQL field that the double lacks is a violation too: add it with `@route` in a rest_* module, or in
nodes.py (and its type in schemas.py). The wording of refusals comes from public reports, not from github.com itself.
"""

from tests.support.github import faults
from tests.support.github.hub import GitHub

__all__ = ["GitHub", "faults"]
