//! What can go wrong with a request. Faults of the repository itself are fields of `State`.

use std::sync::Arc;

use serde_json::Value;

use crate::{Call, Logged, State};

#[derive(Clone)]
pub enum Fault {
    /// This status and message, and no effect.
    Refuse(u16, &'static str),
    /// A proxy's page with this status, which is not JSON, and no effect.
    Page(u16),
    /// The connection closes, with no effect: as without a network.
    Disconnect,
    /// It takes effect, and the connection closes without a reply.
    LoseReply,
    /// It takes effect, and the reply has this status.
    FailAfter(u16),
    /// It waits for `GitHub::heal`, and is then served.
    Hold,
    /// Both hourly allowances are spent from now on, for this many seconds. GraphQL says so with HTTP 200.
    PrimaryLimit(i64),
    /// A secondary limit's 403, with `Retry-After` if there are seconds.
    SecondaryLimit(Option<u32>),
    /// HTTP 200 with `errors`: this `Type.field` fails with this error type, and nulls spread as the schema says.
    FieldError(&'static str, &'static str),
    /// See [`Fault::before`].
    Before(Arc<dyn Fn(&mut State) + Send + Sync>),
    /// The reply's body is changed after it was validated, as by a newer server.
    Tamper(fn(&mut Value)),
    /// A REST reply's body is changed before it is validated, as by a mistake in this crate.
    Miswrite(fn(&mut Value)),
}

impl Fault {
    /// Something happens between the request's sending and its serving, which is how a test places a race.
    pub fn before(action: impl Fn(&mut State) + Send + Sync + 'static) -> Self {
        Self::Before(Arc::new(action))
    }
}

#[derive(Default)]
pub struct Faults(Vec<(Call, Fault, usize)>);

impl Faults {
    pub fn arm(&mut self, call: Call, fault: Fault, times: usize) {
        self.0.push((call, fault, times));
    }

    /// The first that was armed for this request, and is not used up.
    pub fn take(&mut self, request: &Logged) -> Option<Fault> {
        let (_, fault, left) = self.0.iter_mut().find(|(call, _, left)| *left > 0 && request.is(*call))?;
        *left -= 1;
        Some(fault.clone())
    }
}
