"""Which reviews were sent to a forge."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "postings",
        sa.Column("review_id", sa.String, primary_key=True),
        sa.Column("pull", sa.String, nullable=False, index=True),
        sa.Column("sent_at", sa.String, nullable=False),
        sa.Column("forge_id", sa.BigInteger),
        sa.Column("url", sa.String),
        sa.Column("coverage", sa.String, nullable=False),
    )
