"""Building a model by hand: all of the workbench but its page."""

from clearwood.session.api import Session as Session
from clearwood.session.jobs import Cancelled as Cancelled
from clearwood.session.jobs import Job as Job
from clearwood.session.jobs import Progress as Progress
from clearwood.session.store import Stale as Stale
from clearwood.session.views import *  # noqa: F403
