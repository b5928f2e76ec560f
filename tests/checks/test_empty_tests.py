PYTHON = """
def expect_empty(x): assert not x
def same(a, b): assert a == b
def test_bad_nothing():
    total([1])  # assert later
def test_bad_true():
    total([1])
    assert True
class TestA:
    def test_bad_method(self): self.assertTrue(True)
    def test_method(self): self.assertEqual(total([]), 0)
def test_plain(): assert total([]) == 0
def test_true_and_more(): assert True is total([])
def test_helper(): same(total([]), 0)
def test_context():
    with pytest.raises(TypeError): total(None)
def test_does_not_crash(): total([])
@pytest.fixture
def test_data(): return 1
"""
SCRIPT = """
it('bad nothing', () => { total([1]) })
test('bad true', async () => { expect(true).toBe(true) })
it('sums', () => expect(total([])).toBe(0))
it.todo('later')
it('ends', (done) => { total([], done) })
"""
GO = """package a
func TestBad(t *testing.T) { t.Parallel(); Total() }
func TestSum(t *testing.T) { if Total() != 0 { t.Error("no") } }
func TestHelper(t *testing.T) { run(t) }
"""
JAVA = "class ATest {\n@Test void bad() { total(); }\n@Test void sums() { assertEquals(0, total()); }\n}\n"
RUST = "#[test]\nfn bad() { total(); }\n#[test]\nfn sums() { assert_eq!(total(), 0); }\nfn total() {}\n"


def test_tests_that_cannot_fail(check):
    after = {"test_a.py": PYTHON, "a.test.ts": SCRIPT, "a_test.go": GO, "ATest.java": JAVA, "a.rs": RUST}
    names = {(finding.path, finding.title.split("`")[1]) for finding in check("empty-tests", {}, after)}
    assert names == {
        *(("test_a.py", f"test_bad_{name}") for name in ("nothing", "true", "method")),
        *(("a.test.ts", "bad nothing"), ("a.test.ts", "bad true")),
        *(("a_test.go", "TestBad"), ("ATest.java", "bad"), ("a.rs", "bad")),
    }


def test_losing_the_last_assertion_counts_and_an_old_empty_test_does_not(check):
    before = "def test_old():\n    f()\ndef test_a():\n    g()\n    assert h()\n"
    after = "def test_old():\n    f(1)\ndef test_a():\n    g()\n"
    assert [f.location for f in check("empty-tests", {"test_a.py": before}, {"test_a.py": after})] == ["test_a.py:3"]
