from django import template

from webapp.jobs import logs
from webapp.jobs.models import Worker

register = template.Library()
register.filter(logs.log_tail)
register.filter(logs.curves)


@register.filter
def is_served(queue: str) -> bool:
    return Worker.objects.serving(queue).exists()
