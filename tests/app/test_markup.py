from app.widgets.markup import tag


def test_only_our_own_markup_is_markup():
    built = tag("p", "<i>&", tag("b", ["x", "<"]), title='"><')
    assert built == '<p title="&quot;&gt;&lt;">&lt;i&gt;&amp;<b>x&lt;</b></p>'
