//! The course of a job, without I/O: its letters, its turns, when it is over, and what the watchdog makes of it.

use std::collections::VecDeque;
use std::time::Duration;

use fleetlane_agents::Act;
use fleetlane_core::config::show_duration;
use fleetlane_core::pulse::{Activity, BRIEF, Letter, Progress, Pulse, Turn};
use jiff::Timestamp;

const RECEIPT_PATIENCE: Duration = Duration::from_secs(90);
const TURNS_KEPT: usize = 32;

/// What only the supervisor can tell, once a turn has ended.
#[derive(Clone, Copy, Default)]
pub(super) struct Scene {
    pub has_person: bool,
    /// The worker has said how its task went, so it waits for nothing in the background.
    pub has_reported: bool,
}

pub(super) struct Dialogue {
    pub pulse: Pulse,
    /// The letters that the agent has not been given yet, in order.
    queue: VecDeque<Letter>,
    /// The messages that are part of the brief.
    carried: Vec<u32>,
    /// The letter that waits for its receipt.
    sent: Option<u32>,
    /// Since when that receipt is awaited. A dialog begins the wait anew.
    awaited_since: Timestamp,
    pub is_mid_turn: bool,
    has_background_work: bool,
    dialog: Option<String>,
    last_sign: Timestamp,
    silence: Option<Duration>,
    told_turns: usize,
}

impl Dialogue {
    pub fn new(letters: Vec<Letter>, carried: Vec<u32>, silence: Option<Duration>, now: Timestamp) -> Self {
        let (pulse, sent, is_mid_turn, has_background_work, dialog, told_turns) = Default::default();
        let queue = letters.into();
        Self {
            pulse,
            queue,
            carried,
            sent,
            awaited_since: now,
            is_mid_turn,
            has_background_work,
            dialog,
            last_sign: now,
            silence,
            told_turns,
        }
    }

    pub fn knows(&self, id: u32) -> bool {
        self.carried.contains(&id) || self.pulse.letters.contains_key(&id) || self.queue.iter().any(|it| it.id == id)
    }

    pub fn post(&mut self, letter: Letter) {
        self.queue.push_back(letter);
    }

    /// Offers the next letter, unless the last has no receipt yet or keys could fall into a dialog.
    pub fn offer(&mut self, now: Timestamp, take: impl FnOnce(&Letter) -> bool) {
        let may_go = |letter: &&Letter| self.sent.is_none() && (self.dialog.is_none() || letter.id == BRIEF);
        if let Some(id) = self.queue.front().filter(may_go).filter(|letter| take(letter)).map(|letter| letter.id) {
            self.queue.pop_front();
            (self.sent, self.awaited_since) = (Some(id), now);
            self.advance(id, Progress::Sent, now);
        }
    }

    pub fn sign_of_life(&mut self, now: Timestamp) {
        self.last_sign = now;
    }

    pub fn is_in_a_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    /// Whether no turn is under way, and one has been.
    pub fn is_at_rest(&self) -> bool {
        !self.is_mid_turn && self.dialog.is_none() && !self.pulse.turns.is_empty()
    }

    pub fn brief(&self) -> Progress {
        self.pulse.letters.get(&BRIEF).map_or(Progress::Stored, |(progress, _)| *progress)
    }

    /// Why the agent will not start on its brief.
    pub fn refusal(&self) -> Option<&'static str> {
        match self.brief() {
            Progress::UnknownCommand => Some("its prompt begins with a slash command that the agent does not have"),
            Progress::Undelivered => Some("the agent has turned its prompt down"),
            _ => None,
        }
    }

    pub fn is_parked(&self) -> bool {
        matches!(self.pulse.activity, Activity::Parked(_))
    }

    fn advance(&mut self, id: u32, to: Progress, now: Timestamp) {
        let carried = self.carried.iter().filter(|_| id == BRIEF && to <= Progress::Ended);
        for id in carried.chain([&id]) {
            let known = self.pulse.letters.entry(*id).or_insert((to, now));
            *known = if to > known.0 { (to, now) } else { *known };
        }
    }

    pub fn note(&mut self, act: Act, last_words: &Option<String>, now: Timestamp) {
        self.last_sign = now;
        if self.dialog.is_some() {
            self.awaited_since = now;
        }
        match act {
            Act::Letter(id, progress) => {
                self.sent.take_if(|sent| *sent == id);
                self.is_mid_turn |= progress == Progress::Working;
                self.advance(id, progress, now);
            }
            Act::TurnBegan => (self.is_mid_turn, self.dialog) = (true, None),
            // Agents may say it twice.
            Act::TurnEnded { reason, has_background_work } if std::mem::take(&mut self.is_mid_turn) => {
                (self.has_background_work, self.dialog) = (has_background_work, None);
                let worked = self.pulse.letters.values_mut().filter(|(progress, _)| *progress == Progress::Working);
                worked.for_each(|letter| *letter = (Progress::Ended, now));
                let turns = &mut self.pulse.turns;
                let number = turns.last().map_or(0, |turn| turn.number) + 1;
                turns.push(Turn { number, reason, last_words: last_words.clone() });
                turns.drain(..turns.len().saturating_sub(TURNS_KEPT));
            }
            Act::TurnEnded { has_background_work, .. } => self.has_background_work = has_background_work,
            Act::Dialog(dialog) => self.dialog = dialog,
            _ => {}
        }
    }

    /// The times at which the watchdog has something to say, if nothing happens before.
    fn deadlines(&self) -> impl Iterator<Item = (Timestamp, String)> {
        // An agent that never gets ready is not even sent its brief.
        let unsent_brief = self.queue.front().map(|letter| letter.id).filter(|id| *id == BRIEF);
        let receipt = self.sent.or(unsent_brief).and_then(|id| {
            let what = if id == BRIEF { "its brief".to_owned() } else { format!("message {id}") };
            Some((self.awaited_since.checked_add(RECEIPT_PATIENCE).ok()?, format!("has given no receipt for {what}")))
        });
        let silent = self.silence.and_then(|silence| {
            Some((self.last_sign.checked_add(silence).ok()?, format!("has been silent for {}", show_duration(silence))))
        });
        receipt.into_iter().chain(silent)
    }

    pub fn next_deadline(&self, now: Timestamp) -> Option<Timestamp> {
        let unstarted = self.last_sign.checked_add(RECEIPT_PATIENCE).ok().filter(|_| self.is_at_rest());
        self.deadlines().map(|(at, _)| at).chain(unstarted).filter(|at| *at > now).min()
    }

    /// Brings the pulse up to date. The next letter must have been offered.
    pub fn judge(&mut self, scene: Scene, now: Timestamp) {
        // A letter that nothing comes of goes to the next job, and must not keep this one for ever.
        let is_due = |(progress, _): &(Progress, Timestamp)| matches!(progress, Progress::Sent | Progress::Received);
        let has_letter = self.pulse.letters.values().any(is_due)
            && now.duration_since(self.last_sign).unsigned_abs() < RECEIPT_PATIENCE;
        let activity = match &self.dialog {
            Some(dialog) => Activity::Waiting(dialog.clone()),
            None if !self.is_at_rest() || has_letter => Activity::Working,
            None if scene.has_person => Activity::Parked("a person is in its pane".to_owned()),
            None if self.has_background_work && !scene.has_reported => {
                Activity::Parked("work goes on in the background".to_owned())
            }
            None => Activity::Over,
        };
        let told = self.pulse.turns.last().map_or(0, |turn| turn.number as usize);
        if let (Some(turn), Activity::Parked(why)) =
            (self.pulse.turns.last_mut().filter(|_| told > self.told_turns), &activity)
        {
            turn.reason += &format!(", and is parked while {why}");
        }
        self.told_turns = told;
        let alert = self.deadlines().find(|(at, _)| *at <= now).map(|(_, alert)| alert);
        let alert = alert.filter(|_| self.dialog.is_none() && activity != Activity::Over);
        if (&activity, &alert) != (&self.pulse.activity, &self.pulse.alert) {
            (self.pulse.activity, self.pulse.alert, self.pulse.since) = (activity, alert, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    fn letter(id: u32) -> Letter {
        Letter { id, text: String::new() }
    }

    fn working() -> Dialogue {
        let mut dialogue = Dialogue::new(vec![letter(BRIEF)], vec![1], Some(Duration::from_secs(600)), at(0));
        dialogue.offer(at(0), |_| true);
        dialogue.note(Act::Letter(BRIEF, Progress::Working), &None, at(0));
        dialogue
    }

    fn end(dialogue: &mut Dialogue, has_background_work: bool) {
        dialogue.note(Act::TurnEnded { reason: "ended".into(), has_background_work }, &None, at(1));
    }

    fn activity(dialogue: &mut Dialogue, scene: Scene, seconds: i64) -> Activity {
        dialogue.judge(scene, at(seconds));
        dialogue.pulse.activity.clone()
    }

    #[test]
    fn a_turns_end_is_the_jobs_only_without_a_person_or_background_work() {
        let mut dialogue = working();
        end(&mut dialogue, true);
        assert!(matches!(activity(&mut dialogue, Scene::default(), 1), Activity::Parked(_)));
        assert!(dialogue.pulse.turns[0].reason.contains("parked") && dialogue.pulse.letters[&1].0 == Progress::Ended);
        let scene = Scene { has_person: true, has_reported: true };
        assert!(matches!(activity(&mut dialogue, scene, 2), Activity::Parked(why) if why.contains("person")));
        assert_eq!(activity(&mut dialogue, Scene { has_person: false, ..scene }, 3), Activity::Over);
    }

    #[test]
    fn a_letter_without_a_receipt_raises_an_alert_and_is_not_sent_again() {
        let mut dialogue = working();
        [2, 3].into_iter().for_each(|id| dialogue.post(letter(id)));
        dialogue.offer(at(10), |_| true);
        dialogue.offer(at(11), |_| panic!("the last has no receipt"));
        assert_eq!(dialogue.next_deadline(at(11)), Some(at(100)));
        dialogue.judge(Scene::default(), at(99));
        assert_eq!(dialogue.pulse.alert, None);
        dialogue.judge(Scene::default(), at(100));
        assert_eq!(dialogue.pulse.alert.as_deref(), Some("has given no receipt for message 2"));
        end(&mut dialogue, false);
        assert_eq!(
            [2, 101].map(|now| activity(&mut dialogue, Scene::default(), now)),
            [Activity::Working, Activity::Over]
        );
        assert_eq!(dialogue.pulse.letters[&2].0, Progress::Sent);
    }

    #[test]
    fn an_agent_that_never_gets_ready_raises_an_alert_but_the_time_in_a_dialog_does_not_count() {
        let mut dialogue = Dialogue::new(vec![letter(BRIEF)], vec![], None, at(0));
        dialogue.offer(at(0), |_| false);
        dialogue.judge(Scene::default(), at(90));
        assert_eq!(dialogue.pulse.alert.as_deref(), Some("has given no receipt for its brief"));

        dialogue.offer(at(100), |_| true);
        dialogue.note(Act::Dialog(Some("trust".into())), &None, at(101));
        dialogue.note(Act::Dialog(None), &None, at(500));
        dialogue.judge(Scene::default(), at(500));
        assert_eq!((&dialogue.pulse.alert, dialogue.next_deadline(at(500))), (&None, Some(at(590))));
    }

    #[test]
    fn nothing_is_sent_into_a_dialog_and_silence_is_told() {
        let mut dialogue = working();
        dialogue.note(Act::Dialog(Some("trust".into())), &None, at(1));
        dialogue.post(letter(2));
        dialogue.offer(at(2), |_| panic!("a dialog is open"));
        assert_eq!(activity(&mut dialogue, Scene::default(), 9000), Activity::Waiting("trust".into()));
        dialogue.note(Act::Dialog(None), &None, at(9000));
        dialogue.judge(Scene::default(), at(9600));
        assert_eq!(dialogue.pulse.alert.as_deref(), Some("has been silent for 10m"));
    }
}
