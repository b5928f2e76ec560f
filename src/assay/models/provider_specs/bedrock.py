"""Amazon Bedrock, through its Converse API."""

from typing import TYPE_CHECKING, Any

from assay.errors import UsageError
from assay.models.provider_specs.spec import Connection, CredentialChain, ProviderSpec, first_set, require_extra

if TYPE_CHECKING:
    from assay.models.wire import Wire


_CHAIN = CredentialChain(
    (
        *("AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        *("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
    ),
    lambda: [
        first_set("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        first_set("AWS_CONFIG_FILE") or "~/.aws/config",
    ],
    "Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; "
    "for single sign-on, run `aws sso login`.",
)
_NO_REGION = "The route `bedrock` needs a region. Set AWS_REGION, such as us-east-1."


def _check(name: str, key: str | None, address: str | None) -> None:
    require_extra("boto3", "The route `bedrock`", "bedrock")
    if not (first_set("AWS_REGION", "AWS_DEFAULT_REGION") or _CHAIN.first_file()):  # A profile may name one.
        raise UsageError(_NO_REGION)


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    from assay.models.boto_transport import send_through

    def prepare(request: Any, **_: object) -> None:
        request.url = wire.with_query(request.url)
        if key:
            request.headers["Authorization"] = f"Bearer {key}"

    session = Session()
    send_through(wire.blocking_client, session)
    try:
        # botocore reads only AWS_DEFAULT_REGION, while AWS's other tools prefer AWS_REGION.
        if not (region := first_set("AWS_REGION") or session.get_config_variable("region")):
            raise UsageError(_NO_REGION)
        session.set_config_variable("region", region)
        credentials = None if key else session.get_credentials()
        if not (key or credentials):
            raise UsageError(f"The route `bedrock` found no credentials. {_CHAIN.advice}")
        config = Config(retries={"total_max_attempts": 1}, signature_version=UNSIGNED if key else "v4")
        client = session.create_client("bedrock-runtime", endpoint_url=wire.root, config=config)
    except BotoCoreError as error:
        raise UsageError(f"The route `bedrock` is not set up: {str(error).rstrip('.')}. {_CHAIN.advice}") from None
    client.meta.events.register("before-sign.bedrock-runtime", prepare)
    return Connection(
        BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=client), profile=_profile_of(name)),
        {"bedrock_cache_messages": True},
        marks_cache=True,
        keeps_tools=True,
        takes_limits=False,
        sign_in=lambda: credentials and credentials.get_frozen_credentials(),
    )


def _profile_of(name: str) -> Any:
    """An ARN ends in the model's name, unless it is that of a team's own inference profile."""
    from pydantic_ai.providers.bedrock import BedrockProvider

    return BedrockProvider.model_profile(name.rpartition("/")[2])


SPEC = ProviderSpec(
    _connect,
    "Amazon Bedrock; needs AWS credentials and AWS_REGION",
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    chain=_CHAIN,
    check=_check,
    listings=lambda name: [("aws", name)],
    suggested_model="global.anthropic.claude-sonnet-5-5",
    workflow_secrets=("AWS_REGION",),
)
