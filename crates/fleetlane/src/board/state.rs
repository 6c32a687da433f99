//! What the board shows, and what each key does to that.

use fleetlane_conductor::ops::{Asked, Overview};
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::list::List;
use super::order::Order;
use super::pager::{Look, Pager, Subject};
use crate::cli::embedded::Answer;
use crate::render::{Page, visible};

pub struct Board {
    pub list: List,
    pub pager: Option<Pager>,
    pub prompt: Option<Prompt>,
    /// Shown until the next key.
    pub told: Option<String>,
    /// How far a page key goes.
    pub page: isize,
}

pub struct Prompt {
    /// Without one, the text is the filter.
    pub order: Option<Order>,
    pub input: Input,
}

impl Prompt {
    /// An order without a question only wants a yes.
    pub fn takes_text(&self) -> bool {
        self.order.as_ref().is_none_or(|order| order.question().is_some())
    }
}

/// What a key asks of the world outside.
pub enum Wish {
    Quit,
    Decisions,
    Carry(Order),
}

impl Board {
    pub fn new(overview: Overview) -> Self {
        Self { list: List::new(overview), pager: None, prompt: None, told: None, page: 1 }
    }

    pub fn update(&mut self, overview: Overview) {
        self.list.update(overview);
        self.pager.iter_mut().for_each(Pager::refresh);
    }

    pub fn tell(&mut self, answer: Answer) {
        self.told = Some(answer.text).filter(|text| !text.trim().is_empty());
    }

    /// At the one for the chosen task, if it has one.
    pub fn open_decisions(&mut self, all: Vec<Asked>) {
        let chosen = self.list.chosen().map(|task| &task.id);
        let at = all.iter().position(|asked| chosen.is_some_and(|id| asked.tasks.contains(id))).unwrap_or(0);
        if all.is_empty() {
            self.told = Some("Nothing needs you.".to_owned());
        } else {
            self.pager = Some(Pager::new(Subject::Decisions(all, at)));
        }
    }

    pub fn hear(&mut self, event: &Event) -> Option<Wish> {
        match (event, &mut self.prompt) {
            // Outside a prompt it is dropped: its letters would be commands.
            (Event::Paste(text), Some(prompt)) => {
                for c in visible(&text.replace(['\r', '\n', '\t'], " ")).chars() {
                    prompt.input.handle(InputRequest::InsertChar(c));
                }
                None
            }
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => {
                self.told = None;
                match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                    (KeyCode::Char('c'), true) => self.prompt.take().is_none().then_some(Wish::Quit),
                    _ if self.prompt.is_some() => self.type_in(*key),
                    (_, true) => None,
                    (code, false) => self.press(code),
                }
            }
            _ => None,
        }
    }

    fn type_in(&mut self, key: KeyEvent) -> Option<Wish> {
        let mut prompt = self.prompt.take()?;
        match (key.code, &prompt.order) {
            (KeyCode::Esc, None) => self.list.filter_by(""),
            (KeyCode::Esc, _) | (KeyCode::Enter, None) => {}
            (KeyCode::Enter, Some(order)) if let Some(order) = order.filled(prompt.input.value()) => {
                return self.carry(order);
            }
            (_, order) => {
                if prompt.takes_text() {
                    prompt.input.handle_event(&Event::Key(key));
                }
                if order.is_none() {
                    self.list.filter_by(prompt.input.value());
                }
                self.prompt = Some(prompt);
            }
        }
        None
    }

    fn carry(&mut self, order: Order) -> Option<Wish> {
        self.pager.take_if(|pager| matches!(pager.subject, Subject::Decisions(..)));
        self.told = Some(Page::made(|page| page.line(format!("{order} …"))));
        Some(Wish::Carry(order))
    }

    /// Nothing changes without Enter.
    fn ask(&mut self, order: Order) {
        self.prompt = Some(Prompt { order: Some(order), input: Input::default() });
    }

    fn press(&mut self, code: KeyCode) -> Option<Wish> {
        let step = match code {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp | KeyCode::Char('b') => -self.page,
            KeyCode::PageDown | KeyCode::Char(' ') => self.page,
            KeyCode::Home | KeyCode::Char('g') => isize::MIN,
            KeyCode::End | KeyCode::Char('G') => isize::MAX,
            _ => 0,
        };
        match (code, &mut self.pager) {
            (_, Some(pager)) if step != 0 => pager.step(step),
            (_, None) if step != 0 => self.list.step(step),
            (KeyCode::Esc | KeyCode::Char('q'), Some(_)) => self.pager = None,
            (_, Some(Pager { subject: Subject::Decisions(..), .. })) => self.press_on_a_decision(code),
            (KeyCode::Char('q'), None) => return Some(Wish::Quit),
            (KeyCode::Esc, None) => self.list.filter_by(""),
            (KeyCode::Tab, None) => self.list.next_group(),
            (KeyCode::Char('/'), None) => {
                self.prompt = Some(Prompt { order: None, input: self.list.filter.as_str().into() });
            }
            (KeyCode::Char('y'), _) => return Some(Wish::Decisions),
            (_, Some(Pager { subject: Subject::Task(id, _), .. })) => {
                let id = id.clone();
                return self.press_on_a_task(code, &id);
            }
            (_, None) => {
                let id = self.list.chosen()?.id.to_string();
                self.list.step(0);
                return self.press_on_a_task(code, &id);
            }
        }
        None
    }

    fn press_on_a_task(&mut self, code: KeyCode, id: &str) -> Option<Wish> {
        let mut open = |look| self.pager = Some(Pager::new(Subject::Task(id.to_owned(), look)));
        match code {
            KeyCode::Enter | KeyCode::Char('e') => open(Look::Evidence),
            KeyCode::Char('l') => open(Look::Log),
            KeyCode::Char('d') => open(Look::Diff),
            KeyCode::Char('w') => open(Look::Why),
            KeyCode::Char('a') => return self.carry(Order::new(&["attach", id])),
            KeyCode::Char('n') => self.ask(Order::new(&["dispatch", id])),
            KeyCode::Char('s') => self.ask(Order::new(&["send", id, "--", "<message>"])),
            KeyCode::Char('r') => self.ask(Order::new(&["retry", id, "--note", "<note, if any>"]).optional()),
            KeyCode::Char('x') => self.ask(Order::new(&["stop", id])),
            _ => {}
        }
        None
    }

    fn press_on_a_decision(&mut self, code: KeyCode) {
        let Some(Pager { subject: Subject::Decisions(all, at), .. }) = &mut self.pager else { return };
        let next = match code {
            KeyCode::Right | KeyCode::Tab => (*at + 1) % all.len(),
            KeyCode::Left | KeyCode::BackTab => (*at + all.len() - 1) % all.len(),
            _ => {
                let place = code.as_char().and_then(|c| c.to_digit(10)?.checked_sub(1));
                let order = place.and_then(|place| all[*at].options.get(place as usize)).map(Order::along);
                return order.into_iter().for_each(|order| self.ask(order));
            }
        };
        self.pager = Some(Pager::new(Subject::Decisions(std::mem::take(all), next)));
    }
}
