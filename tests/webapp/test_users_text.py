import html
import json
import re

from webapp import charts, ui
from webapp.downloads import csv_download

NAME = '<a href="x">007</a> & co'


def test_a_chart_shows_names_as_they_were_written():
    tag = ui.chart(charts.bars({NAME: float("nan")}))
    figure = json.loads(html.unescape(re.search('data-figure="([^"]*)"', tag)[1]))
    assert figure["data"][0]["x"] == ['&lt;a href="x"&gt;007&lt;/a&gt; &amp; co']
    assert figure["data"][0]["y"] == [None]
    assert figure["layout"]["xaxis"]["type"] == "category"


def test_a_download_keeps_any_name_inside_its_header():
    response = csv_download([["猫"]], 'a/b"\r\nSet-Cookie: c.csv')
    assert response["Content-Disposition"] == r'attachment; filename="a_b\"__Set-Cookie: c.csv"'
    assert response.getvalue().decode("utf-8-sig") == "猫\r\n"
