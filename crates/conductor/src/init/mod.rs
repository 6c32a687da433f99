mod ecosystem;
mod render;
mod roles;
mod survey;

pub use render::render;
pub use roles::ProposedRole;
pub use survey::{Survey, survey};
