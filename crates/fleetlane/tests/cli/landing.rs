//! Trains, and the base.

use crate::world;

#[test]
fn a_dependent_starts_from_a_base_that_holds_its_need() {
    let w = world("");
    w.task("a", "", "work");
    w.task("b", "needs: a", "test -f a.txt && work");
    w.run(0);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!(w.lane("b")["base_sha"], w.lane("a")["merge"]["commit"]);
}
