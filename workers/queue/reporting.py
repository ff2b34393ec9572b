from workers.queue.status import findings_of as findings_of
from workers.queue.status import report_of as report_of
