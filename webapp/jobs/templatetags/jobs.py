from django import template

from webapp.jobs import logs, stages
from webapp.jobs.models import Worker

register = template.Library()
register.filter(logs.log_tail)
register.filter(logs.curves)
register.filter(stages.by_stage)


@register.filter
def is_served(queue: str) -> bool:
    return Worker.objects.serving(queue).exists()
