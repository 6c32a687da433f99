//! Pull requests, with their reviews, timeline, queue and stack.

use serde_json::{Value, json};

use super::checks::{commit, rollup};
use super::issue;
use super::object::{Ask, Found};
use super::repository::{actor, branch, repository};
use crate::{OUTSIDER, Review, State};

pub fn field(state: &State, ask: &Ask) -> Found {
    let (number, pull) = (ask.number(), &state.pulls[&ask.number()]);
    let (shown_head, author) = (pull.lagging_at.as_ref().unwrap_or(&pull.head), &state.issues[&number].author);
    Ok(match ask.field {
        "isDraft" => json!(pull.is_draft),
        "headRefName" => json!(pull.branch),
        "headRefOid" => json!(pull.head),
        "headRef" => branch(state, &pull.branch),
        "baseRefName" => json!(pull.base),
        "baseRefOid" => json!(pull.base_tip),
        "baseRef" => branch(state, &pull.base),
        "isCrossRepository" => json!(pull.is_from_fork),
        "headRepository" if pull.is_from_fork => {
            json!({ "id": "Repository:2", "name": "app", "nameWithOwner": format!("{author}/app"), "owner": actor(author) })
        }
        "headRepositoryOwner" if pull.is_from_fork => actor(author),
        "headRepository" | "baseRepository" => repository(),
        "headRepositoryOwner" => repository()["owner"].take(),
        "merged" => json!(pull.merged.is_some()),
        "mergedAt" => json!(pull.merged.as_ref().map(|merged| merged.at)),
        "mergeCommit" => json!(state.merge_commit(number).map(commit)),
        "potentialMergeCommit" => {
            json!(state.mergeable(number).and_then(|_| state.test_merge(number)).map(|it| commit(&it)))
        }
        "mergeable" => {
            json!(state.mergeable(number).map_or("UNKNOWN", |it| if it { "MERGEABLE" } else { "CONFLICTING" }))
        }
        "mergeStateStatus" => json!(state.merge_state(number)),
        "autoMergeRequest" => Value::Null,
        "closingIssuesReferences" => issue::items(state, state.closes(number)),
        "commits" => {
            state.git.between(&pull.base_tip, shown_head).iter().map(|it| json!({ "commit": commit(it) })).collect()
        }
        "statusCheckRollup" => rollup(state, shown_head),
        "reviewDecision" => json!(state.review_decision(number, &state.demands_of(number))),
        "reviews" => {
            let fits = |review: &&Review| ask.admits("states", &review.state) && ask.admits("author", &review.author);
            pull.reviews.iter().filter(fits).map(review).collect()
        }
        "latestOpinionatedReviews" => {
            pull.opinions(ask.arguments["writersOnly"] == true).into_iter().map(review).collect()
        }
        "timelineItems" => {
            let events = pull.timeline.iter().filter(|(kind, _)| ask.admits("itemTypes", &item_type(kind)));
            events.map(|(kind, at)| json!({ "__typename": kind, "createdAt": at })).collect()
        }
        "isMergeQueueEnabled" => json!(state.demands_of(number).queue),
        "isInMergeQueue" => json!(pull.is_enqueued),
        "mergeQueue" => queue(state, &pull.base),
        "mergeQueueEntry" => json!(pull.is_enqueued.then(|| queue_entry(state, number))),
        "stack" => json!(state.place_in_stack(number).map(|(id, _)| stack(state, id))),
        "stackEntry" => json!(state.place_in_stack(number).map(|(id, index)| {
            json!({ "position": index + 1, "pullRequest": issue::item(state, number), "stack": stack(state, id) })
        })),
        _ => return issue::field(state, ask),
    })
}

/// `ReadyForReviewEvent` is `READY_FOR_REVIEW_EVENT`.
fn item_type(kind: &str) -> String {
    let apart: String = kind.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
    apart[1..].to_uppercase()
}

pub fn review(review: &Review) -> Value {
    let comment =
        |(path, line, body): &(_, _, _)| json!({ "path": path, "line": line, "originalLine": line, "body": body });
    let can_push = review.author != OUTSIDER;
    json!({
        "__typename": "PullRequestReview", "id": format!("PullRequestReview:{}", review.id), "databaseId": review.id,
        "fullDatabaseId": review.id.to_string(), "author": actor(&review.author), "authorCanPushToRepository": can_push,
        "authorAssociation": if can_push { "MEMBER" } else { "NONE" }, "state": review.state, "body": review.body,
        "commit": commit(&review.sha), "createdAt": review.at, "submittedAt": review.at,
        "comments": review.comments.iter().map(comment).collect::<Value>(),
    })
}

pub fn queue(state: &State, branch: &str) -> Value {
    let queue = json!({ "id": format!("MergeQueue:{branch}"), "configuration": { "mergeMethod": "SQUASH" } });
    json!(state.demands(branch, false).queue.then_some(queue))
}

pub fn queue_entry(state: &State, number: u64) -> Value {
    let position = state.pulls.range(..number).filter(|(_, pull)| pull.is_enqueued).count() + 1;
    let (id, pull) = (format!("MergeQueueEntry:{number}"), issue::item(state, number));
    json!({ "id": id, "state": "QUEUED", "position": position, "pullRequest": pull })
}

fn stack(state: &State, id: usize) -> Value {
    let all = &state.stacks[id - 1];
    let entry =
        |(number, position): (&u64, u32)| json!({ "position": position, "pullRequest": issue::item(state, *number) });
    json!({
        "id": format!("PullRequestStack:{id}"), "number": id, "size": all.len(),
        "baseRefName": state.pulls[&all[0]].base, "entries": all.iter().zip(1..).map(entry).collect::<Value>(),
    })
}
