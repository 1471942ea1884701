from simulate.core.identity import describe, digest


def test_functions_that_share_a_name_get_different_keys():
    def made(branch, scale):
        if branch:

            def eta(X, *, scale=scale):
                return scale * X
        else:

            def eta(X, *, scale=scale):
                return scale / X

        return eta

    functions = [made(True, 1), made(True, 2), made(False, 1), lambda X: X, lambda X: -X]
    keys = [digest(describe(function, {})) for function in functions]
    assert len(set(keys)) == len(keys) and keys[0] == digest(describe(made(True, 1), {}))
