"""Building a model by hand: all of the workbench but its page."""

# How a model spells its figures, so that a page can spell a view's alike.
from clearwood.models.risk_text import fine_risk_text as fine_risk_text
from clearwood.models.risk_text import risk_text as risk_text
from clearwood.models.text import amount_text as amount_text
from clearwood.models.text import percent_text as percent_text
from clearwood.models.text import rows_text as rows_text
from clearwood.session.api import Session as Session
from clearwood.session.jobs import Cancelled as Cancelled
from clearwood.session.jobs import Job as Job
from clearwood.session.jobs import Progress as Progress
from clearwood.session.store import Stale as Stale
from clearwood.session.views import *  # noqa: F403
