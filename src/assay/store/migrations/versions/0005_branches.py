"""What each local branch remembers: its reviews, and the findings that its author dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("branch_reviews", "branch_dismissals"):
        op.create_table(
            name,
            sa.Column("id", sa.String, primary_key=True),
            sa.Column("branch", sa.String, nullable=False, index=True),
            sa.Column("position", sa.Integer, nullable=False),
            sa.Column("document", sa.Text, nullable=False),
        )
