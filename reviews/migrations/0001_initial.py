import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import memory_gov.audit.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("lessons", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Constraint",
            fields=[
                (
                    "salt",
                    models.CharField(
                        blank=True, default=memory_gov.audit.models.new_salt, editable=False, max_length=32
                    ),
                ),
                ("erased_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("seq", models.PositiveBigIntegerField()),
                (
                    "reach",
                    models.CharField(
                        choices=[
                            ("case", "In this case"),
                            ("user", "In every case of this user"),
                            ("project", "In the whole project"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "blocks",
                    models.CharField(
                        choices=[
                            ("tool", "The tool, whatever its arguments"),
                            ("arguments", "The tool, where chosen arguments match"),
                            ("call", "Only this exact call"),
                            ("nothing", "Nothing: the agent may ask again"),
                        ],
                        max_length=10,
                    ),
                ),
                ("tool", models.CharField(max_length=200)),
                ("further_tools", models.JSONField(blank=True, default=list)),
                ("match_json", models.TextField(blank=True, verbose_name="matched arguments")),
                ("until", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                (
                    "attempts",
                    models.PositiveBigIntegerField(
                        default=0, help_text="How many times the gate has denied a call for it."
                    ),
                ),
                ("lifted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="constraints", to="access.case"
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="constraints",
                        to="access.enduser",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="constraints",
                        to="access.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                (
                    "salt",
                    models.CharField(
                        blank=True, default=memory_gov.audit.models.new_salt, editable=False, max_length=32
                    ),
                ),
                ("erased_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("seq", models.PositiveBigIntegerField(help_text="The audit event that made it.")),
                (
                    "op",
                    models.CharField(
                        choices=[
                            ("action", "Action"),
                            ("add", "New memory"),
                            ("modify", "Memory change"),
                            ("remove", "Memory removal"),
                            ("lift", "Lift a constraint"),
                            ("standing", "Standing approval"),
                        ],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("fingerprint", models.CharField(blank=True, editable=False, max_length=64)),
                ("tool", models.CharField(blank=True, max_length=200)),
                ("gate", models.CharField(blank=True, max_length=200)),
                ("args_json", models.TextField(blank=True, verbose_name="arguments")),
                ("schema_json", models.TextField(blank=True, verbose_name="schema")),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        choices=[("case", "Case"), ("user", "User"), ("project", "Project"), ("member", "Member")],
                        max_length=10,
                    ),
                ),
                ("invariant", models.BooleanField(default=False)),
                ("content", models.TextField(blank=True)),
                ("group", models.CharField(blank=True, max_length=200)),
                ("topic", models.CharField(blank=True, max_length=200)),
                ("properties_json", models.TextField(blank=True, verbose_name="properties")),
                ("base_version", models.PositiveIntegerField(blank=True, null=True)),
                ("summary", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("evidence_json", models.TextField(blank=True, verbose_name="evidence")),
                ("context_json", models.TextField(blank=True, verbose_name="context")),
                ("origin", models.CharField(blank=True, max_length=200)),
                ("batch", models.UUIDField(blank=True, null=True)),
                (
                    "risk",
                    models.CharField(choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")], max_length=6),
                ),
                ("votes_needed", models.PositiveSmallIntegerField(default=1)),
                ("roles_needed", models.JSONField(blank=True, default=list)),
                ("escalated_at", models.DateTimeField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("corrected", "Corrected"),
                            ("rejected", "Rejected"),
                            ("needs_rework", "Needs rework"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                            ("revoked", "Revoked"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                ("round", models.PositiveSmallIntegerField(default=0)),
                ("corrected_fingerprint", models.CharField(blank=True, editable=False, max_length=64)),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                ("settled_seq", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "superseded",
                    models.BooleanField(
                        default=False, help_text="Approved, but carried into a proposal that asks for more."
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="access.agent",
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="access.case",
                    ),
                ),
                (
                    "constraint",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="lifts",
                        to="reviews.constraint",
                    ),
                ),
                (
                    "derived_from",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="derivations",
                        to="reviews.proposal",
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="access.enduser",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="lessons.memory",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="access.project",
                    ),
                ),
                (
                    "revises",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="reviews.proposal",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="changes",
                        to="lessons.memory",
                    ),
                ),
                (
                    "via_key",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="access.key",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="constraint",
            name="rejection",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="left_constraint", to="reviews.proposal"
            ),
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name_hash", models.CharField(max_length=64)),
                ("revises_id", models.UUIDField(blank=True, null=True)),
                (
                    "proposal",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="reviews.proposal",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("document", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "member",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="policy_versions",
                        to="access.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "salt",
                    models.CharField(
                        blank=True, default=memory_gov.audit.models.new_salt, editable=False, max_length=32
                    ),
                ),
                ("erased_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("ok", models.BooleanField()),
                ("at", models.DateTimeField()),
                ("result_json", models.TextField(blank=True, verbose_name="result")),
                (
                    "proposal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.proposal"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StandingApproval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("expires_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="standing_approvals",
                        to="access.project",
                    ),
                ),
                (
                    "proposal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="granted", to="reviews.proposal"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="proposal",
            name="standing",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="allowed",
                to="reviews.standingapproval",
            ),
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "salt",
                    models.CharField(
                        blank=True, default=memory_gov.audit.models.new_salt, editable=False, max_length=32
                    ),
                ),
                ("erased_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("round", models.PositiveSmallIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("approve", "approved"),
                            ("correct", "corrected"),
                            ("reject", "rejected"),
                            ("rework", "sent back"),
                            ("revoke", "revoked"),
                        ],
                        max_length=8,
                    ),
                ),
                ("role", models.CharField(max_length=50)),
                ("at", models.DateTimeField()),
                ("reason", models.TextField(blank=True)),
                ("args_json", models.TextField(blank=True, verbose_name="corrected arguments")),
                ("content", models.TextField(blank=True, verbose_name="corrected content")),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="votes", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="reviews.proposal",
                    ),
                ),
                (
                    "via_key",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="access.key",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="proposal",
            name="correction",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.vote",
            ),
        ),
        migrations.AddField(
            model_name="proposal",
            name="ruling",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.vote",
            ),
        ),
        migrations.CreateModel(
            name="Denial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "case",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="access.case"),
                ),
                (
                    "constraint",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="denials",
                        to="reviews.constraint",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("constraint", "fingerprint"), name="a_denial_is_audited_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                (
                    "proposal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="execution",
                        serialize=False,
                        to="reviews.proposal",
                    ),
                ),
                ("claimed_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[("unknown", "Outcome unknown"), ("succeeded", "Ran"), ("failed", "Failed")],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                ("token_hash", models.CharField(blank=True, db_index=True, editable=False, max_length=64)),
                ("request_hash", models.CharField(blank=True, editable=False, max_length=64)),
                (
                    "followed_up",
                    models.BooleanField(default=False, help_text="A reviewer has dealt with its failure or silence."),
                ),
                (
                    "report",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.report",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="constraint",
            index=models.Index(fields=["project", "reach"], name="reviews_con_project_d76310_idx"),
        ),
        migrations.AddIndex(
            model_name="constraint",
            index=models.Index(fields=["project", "seq"], name="reviews_con_project_f929e3_idx"),
        ),
        migrations.AddConstraint(
            model_name="constraint",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("reach", "user"), _negated=True), ("end_user__isnull", False), _connector="OR"
                ),
                name="user_reach_has_a_user",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["proposal", "name_hash"], name="reviews_att_proposa_733ec7_idx"),
        ),
        migrations.AddConstraint(
            model_name="policyversion",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="policy_number_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("proposal", "round", "member", "outcome"), name="one_person_is_one_vote"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["project", "status", "seq"], name="reviews_pro_project_5eabd3_idx"),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["case", "seq"], name="reviews_pro_case_id_adbd14_idx"),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["fingerprint"], name="reviews_pro_fingerp_2cb57b_idx"),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["agent", "status"], name="proposal_waiting_by_agent"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("corrected_fingerprint__gt", "")),
                fields=["corrected_fingerprint"],
                name="proposal_corrected_to",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)),
                fields=["status", "expires_at"],
                name="proposal_expiry",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("settled_seq__isnull", False)),
                fields=["project", "settled_seq"],
                name="proposal_by_settled_seq",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("end_user__isnull", False)), fields=["end_user", "seq"], name="proposal_by_end_user"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("target__isnull", False)), fields=["target"], name="proposal_by_target"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("constraint__isnull", False)), fields=["constraint"], name="proposal_by_constraint"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("batch__isnull", False)), fields=["batch"], name="proposal_by_batch"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("revises__isnull", False)), fields=["revises"], name="proposal_by_revises"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("derived_from__isnull", False)),
                fields=["derived_from"],
                name="proposal_by_derived_from",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("standing__isnull", False)), fields=["standing"], name="proposal_by_standing"
            ),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.UniqueConstraint(fields=("project", "seq"), name="proposal_has_one_place"),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("status__in", ("approved", "corrected", "rejected", "needs_rework", "revoked")), _negated=True
                    ),
                    ("ruling__isnull", False),
                    _connector="OR",
                ),
                name="no_ruling_no_approval",
            ),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("risk", "high"), _negated=True), ("votes_needed__gte", 2), _connector="OR"
                ),
                name="high_risk_takes_a_council",
            ),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("op", "action"), _negated=True),
                    models.Q(("agent__isnull", False), ("case__isnull", False)),
                    _connector="OR",
                ),
                name="an_action_has_a_case",
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("followed_up", False), ("state__in", ["unknown", "failed"])),
                fields=["claimed_at"],
                name="execution_to_follow_up",
            ),
        ),
    ]
