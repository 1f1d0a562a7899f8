"""The programs that judge an answer in the sandbox.

Each reads the caller's source, the answer and a password, and prints the password if the answer passes. So an answer
that prints or exits does not pass. With no answer, each only makes sure that the source can be used.
"""

JUDGE = """
import contextlib, inspect, io, json, sys

def judge(source, answer, password):
    names = {"__name__": "check"}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(source, "check", "exec"), names)
        check = names.get("check")
        if not callable(check) or inspect.iscoroutinefunction(check) or inspect.isgeneratorfunction(check):
            raise NameError("it defines no plain function named check")
        inspect.signature(check).bind("an answer")
        passed = answer is None or bool(check(answer))
    print(password if passed else "")

judge(*json.load(sys.stdin))
"""

RUN_TESTS = """
import ast, asyncio, contextlib, inspect, io, json, sys, types, unittest

class Explain(ast.NodeTransformer):
    # A bare assert does not say what it got, which is what a repair needs.
    def visit_Assert(self, node):
        said = ast.Constant(ast.unparse(node.test))
        if not node.msg and isinstance(node.test, ast.Compare):
            node.test.left = ast.Call(ast.Name("_kept", ast.Load()), [node.test.left], [])
            said = ast.Call(ast.Name("_with_kept", ast.Load()), [said], [])
        node.msg = node.msg or said
        return node

def run(test):
    if inspect.isclass(test) and issubclass(test, unittest.TestCase):
        for case in unittest.defaultTestLoader.loadTestsFromTestCase(test):
            case.debug()
    elif inspect.isclass(test) and test.__name__.startswith("Test"):
        for name in vars(test):
            run(getattr(test(), name) if name.startswith("test") else None)
    elif inspect.isroutine(test) and test.__name__.startswith("test") and not inspect.signature(test).parameters:
        asyncio.run(test()) if inspect.iscoroutinefunction(test) else test()

def judge(source, answer, password):
    tree = ast.parse(source, "tests")
    tests = compile(ast.fix_missing_locations(Explain().visit(tree)), "tests", "exec")
    if answer is not None:
        kept = []
        # A module of its own keeps a `__main__` block from running, and lets dataclasses find their module.
        names = vars(sys.modules.setdefault("solution", types.ModuleType("solution")))
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(answer, "answer", "exec"), names)
            names["_kept"] = lambda value: kept.__setitem__(slice(None), [value]) or value
            names["_with_kept"] = lambda said: f"{said}, but the left side is {kept[0]!r}"
            exec(tests, names)
            for node in tree.body:
                run(names.get(getattr(node, "name", None)))
    print(password)

judge(*json.load(sys.stdin))
"""
