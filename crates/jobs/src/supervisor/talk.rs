//! The supervisor's side of a dialogue: it brings the protocol what happens, and does what that asks.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use fleetlane_agents::{Act, Cue, Input, Moment};
use fleetlane_core::pulse::{Activity, Pulse};
use jiff::Timestamp;

use super::Supervisor;
use super::dialogue::Scene;
use super::stream::Follower;
use crate::door::Knock;
use crate::folder::PULSE;
use crate::{containers, fifo};

/// For what rings no bell: a file that grows, and a person who has gone.
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
const LOOK_FOR_PERSON_EVERY: Duration = Duration::from_secs(1);

impl Supervisor<'_> {
    fn cue(&mut self, cue: Cue) {
        self.protocol.iter_mut().for_each(|protocol| protocol.hear(cue));
    }

    /// Takes in all that has come through the door, the pane and the followed file.
    pub(super) fn listen(&mut self) {
        for knock in self.door.as_mut().map(|door| door.answer()).unwrap_or_default() {
            match knock {
                Knock::Hook(payload) => {
                    self.dialogue.sign_of_life(Timestamp::now());
                    // What a hook sums up is in the file by now.
                    self.read_followed();
                    self.cue(Cue::Hook(&self.secrets.redact_text(&payload)));
                    self.act();
                }
                Knock::Resized => self.screen.iter().for_each(|screen| screen.resize()),
                Knock::PaneGone => self.is_pane_gone = true,
                Knock::VisitorLeft => self.person.leave(),
                Knock::Pane(_) => {}
            }
        }
        self.relay();
        self.read_followed();
        if self.wake_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.cue(Cue::Time);
        }
        self.input.iter_mut().for_each(|input| input.flush());
    }

    /// Says whether the program has drawn anything.
    pub(super) fn relay(&mut self) -> bool {
        let Some((typed, drawn)) = self.screen.as_mut().map(|screen| screen.relay()) else { return false };
        if !typed.is_empty() && self.person.typed(&typed, Instant::now()) {
            self.dialogue.sign_of_life(Timestamp::now());
            if self.dialogue.is_in_a_dialog() {
                self.person.forget_draft();
            }
            self.cue(Cue::Key);
        }
        if self.spec.input() != Input::Terminal {
            self.streams
                .iter_mut()
                .take(1)
                .for_each(|stream| stream.take(&drawn, &mut None, &mut self.log, self.secrets));
        } else if !drawn.is_empty() {
            let text: Vec<u8> = self.plain.strip_next(&drawn).flatten().copied().collect();
            self.cue(Cue::Raw(&drawn));
            self.cue(Cue::Screen(&self.secrets.redact_text(&String::from_utf8_lossy(&text))));
        }
        !drawn.is_empty()
    }

    fn read_followed(&mut self) {
        while let Some(line) = self.followed.as_mut().and_then(Follower::next_line) {
            self.cue(Cue::Line(&self.secrets.redact_text(&line)));
        }
    }

    /// Does what the protocol asks for, and says whether it asked.
    pub(super) fn act(&mut self) -> bool {
        let acts = self.protocol.as_mut().map(|protocol| protocol.acts()).unwrap_or_default();
        let has_any = !acts.is_empty();
        for act in acts {
            // The letter that this was for gets no receipt, which is what tells the operator.
            if let Err(error) = self.perform(act) {
                self.log.write(format!("[fleetlane: the agent could not be reached: {error}]\n").as_bytes());
            }
        }
        has_any
    }

    fn perform(&mut self, act: Act) -> io::Result<()> {
        match act {
            Act::Write(text) => match (&mut self.input, &mut self.screen) {
                (Some(input), _) => input.put(text.as_bytes()),
                (_, screen) => screen.iter_mut().for_each(|screen| screen.type_in(text.as_bytes())),
            },
            Act::Save { name, contents } if self.spec.container.is_some() => {
                containers::send_file(self.folder, &name, &contents)?;
            }
            // What an agent says from inside must name nothing on the host.
            Act::Follow(_) if self.spec.container.is_some() => {}
            Act::Save { name, contents } => self.folder.save(&name, contents.as_bytes())?,
            Act::Follow(path) => self.followed = Some(Follower::new(path)),
            Act::Wake(after) => self.wake_at = Instant::now().checked_add(after),
            Act::Log(text) => self.log.write(&self.secrets.redact(format!("{text}\n").as_bytes())),
            act => {
                let words = self.protocol.as_ref().and_then(|protocol| protocol.account().last_words.clone());
                self.dialogue.note(act, &words, Timestamp::now());
            }
        }
        Ok(())
    }

    pub(super) fn collect_letters(&mut self) {
        for letter in self.folder.letters(|id| !self.dialogue.knows(id)) {
            self.dialogue.post(letter);
        }
    }

    /// Delivers what can be, and tells the conductor if anything has changed.
    pub(super) fn converse(&mut self) {
        // Each receipt makes way for the next letter.
        loop {
            let moment = Moment { is_mid_turn: self.dialogue.is_mid_turn, has_draft: self.person.has_draft() };
            self.dialogue
                .offer(Timestamp::now(), |letter| self.protocol.as_mut().is_some_and(|it| it.send(letter, moment)));
            if !self.act() {
                break;
            }
        }
        let (now, is_at_rest) = (Timestamp::now(), self.dialogue.is_at_rest());
        if self.log.take_news() {
            self.dialogue.sign_of_life(now);
        }
        let scene =
            Scene { has_person: is_at_rest && self.has_person(), has_reported: is_at_rest && self.folder.has_report() };
        self.dialogue.judge(scene, now);
        if (Pulse { since: self.told.since, ..self.dialogue.pulse.clone() }) != self.told {
            self.tell();
        }
        if let Some((screen, text)) = self.screen.as_mut().zip(self.log.take_echo()) {
            screen.draw(text.as_bytes());
        }
    }

    /// Tells of the receipts among a program's last output.
    pub(super) fn last_word(&mut self) {
        self.listen();
        self.act();
        if self.dialogue.pulse.letters != self.told.letters {
            // The job's own end tells of that turn.
            self.dialogue.pulse.turns.clone_from(&self.told.turns);
            self.tell();
        }
    }

    pub(super) fn has_visitor(&self) -> bool {
        self.door.as_ref().is_some_and(|door| door.has_visitor())
    }

    pub(super) fn has_person(&mut self) -> bool {
        let (Some(screen), now) = (self.screen.as_ref().filter(|_| !self.is_pane_gone), Instant::now()) else {
            return false;
        };
        if self.person.may_be_there(now) && self.looked_at.is_none_or(|at| now - at >= LOOK_FOR_PERSON_EVERY) {
            self.looked_at = Some(now);
            if screen.multiplexer.is_watched(&screen.pane) == Some(false) {
                self.person.leave();
            }
        }
        self.spec.input() == Input::Terminal && (self.has_visitor() || self.person.may_be_there(now))
    }

    fn tell(&mut self) {
        self.dialogue.pulse.serial += 1;
        let last = std::mem::replace(&mut self.told, self.dialogue.pulse.clone());
        let Some((outbox, pulse)) = self.spec.outbox.as_ref().zip(self.secrets.redact_record(&self.told).ok()) else {
            return;
        };
        drop(self.folder.write(PULSE, &pulse));
        let name = |pulse: &Pulse| outbox.pulses.join(format!("{}-{}", outbox.job, pulse.serial));
        // A pulse that cannot be written is made up for by the next, or by the job's end.
        let write = |pulse: Pulse| {
            let draft = name(&pulse).with_extension("new");
            fs::create_dir_all(&outbox.pulses)?;
            File::create(&draft)?.write_all(&serde_json::to_vec(&pulse)?)?;
            fs::rename(draft, name(&pulse))
        };
        if write(pulse).is_ok() {
            fifo::ring_all(&outbox.bells, None);
            drop(fs::remove_file(name(&last)));
        }
        if let Some(screen) = self.screen.as_ref().filter(|_| last.serial == 0 || last.activity != self.told.activity) {
            screen.multiplexer.show(&screen.pane, self.spec.agent_name(), &self.told.activity);
        }
    }

    /// How long it may sleep, if nothing happens.
    pub(super) fn patience(&self) -> Duration {
        let (now, is_parked) = (Timestamp::now(), matches!(self.told.activity, Activity::Parked(_)));
        let times = [
            self.dialogue.next_deadline(now).map(|at| at.duration_since(now).unsigned_abs()),
            self.wake_at.map(|at| at.saturating_duration_since(Instant::now())),
            self.followed.as_ref().map(|_| FOLLOW_EVERY),
            (is_parked && self.screen.is_some()).then_some(LOOK_FOR_PERSON_EVERY),
        ];
        times.into_iter().flatten().min().unwrap_or(Duration::MAX)
    }
}
