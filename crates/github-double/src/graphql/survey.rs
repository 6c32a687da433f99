//! What an operation asks for, what it costs, and whether it keeps to GitHub's limits on connections.

use std::collections::BTreeSet;

use apollo_compiler::ExecutableDocument;
use apollo_compiler::executable::{Field, Operation, Selection, SelectionSet};
use apollo_compiler::response::JsonMap;

const MOST_NODES: u64 = 500_000;

#[derive(Default)]
pub struct Survey {
    /// Each as `Type.field`.
    pub names: BTreeSet<String>,
    pub nodes: u64,
    /// One for each connection, for each node that could be above it.
    requests: u64,
}

struct Walk<'a> {
    document: &'a ExecutableDocument,
    variables: &'a JsonMap,
    survey: Survey,
}

impl Survey {
    pub(super) fn of(
        document: &ExecutableDocument,
        operation: &Operation,
        variables: &JsonMap,
    ) -> Result<Self, String> {
        let mut walk = Walk { document, variables, survey: Self::default() };
        walk.visit(&operation.selection_set, 1)?;
        let nodes = walk.survey.nodes;
        if nodes > MOST_NODES { Err(format!("it could return {nodes} nodes, too many")) } else { Ok(walk.survey) }
    }

    pub fn points(&self) -> u32 {
        u32::try_from((self.requests + 50) / 100).unwrap().max(1)
    }
}

impl<'a> Walk<'a> {
    /// The fields of a selection and of its fragments, each with the type that it is on.
    fn fields(&self, set: &'a SelectionSet) -> Vec<(&'a str, &'a Field)> {
        let each = set.selections.iter().flat_map(|selection| match selection {
            Selection::Field(field) => vec![(set.ty.as_str(), &**field)],
            Selection::InlineFragment(inline) => self.fields(&inline.selection_set),
            Selection::FragmentSpread(it) => self.fields(&self.document.fragments[&it.fragment_name].selection_set),
        });
        each.collect()
    }

    fn visit(&mut self, set: &'a SelectionSet, above: u64) -> Result<(), String> {
        for (kind, field) in self.fields(set) {
            self.survey.names.insert(format!("{kind}.{}", field.name));
            let mut below = above;
            if field.ty().inner_named_type().ends_with("Connection") {
                below *= self.page_size(field)?;
                self.survey.requests += above;
                self.survey.nodes += below;
            }
            self.visit(&field.selection_set, below)?;
        }
        Ok(())
    }

    fn page_size(&self, field: &'a Field) -> Result<u64, String> {
        let size = |name| {
            let value = field.specified_argument_by_name(name)?;
            value.to_i32().map(i64::from).or_else(|| self.variables.get(value.as_variable()?.as_str())?.as_i64())
        };
        let has_items =
            self.fields(&field.selection_set).iter().any(|(_, it)| it.name == "nodes" || it.name == "edges");
        match (size("first"), size("last")) {
            (Some(size @ 0..=100), None) | (None, Some(size @ 0..=100)) => Ok(size.unsigned_abs()),
            (None, None) if !has_items => Ok(0),
            _ => Err(format!("`{}` needs either `first` or `last`, of at most 100", field.name)),
        }
    }
}
