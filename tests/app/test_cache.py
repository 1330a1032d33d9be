from app.data.cache import cached


def test_each_cached_function_keeps_its_own_values():
    calls = []

    @cached(2)
    def double(x):
        calls.append(x)
        return 2 * x

    @cached(2)
    def triple(x):
        return 3 * x

    assert [double(1), triple(1), double(1), double("1")] == [2, 3, 2, "11"]
    assert calls == [1, "1"]
