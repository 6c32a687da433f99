//! A shell inside, spoken to through `exec`.
//!
//! Its script goes through its input, so that no secret is on a command line. It sets marks into its output, as
//! the status of an `exec` cannot tell a program's failure from a broken connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

/// `read` takes no byte beyond its line, so the rest of the input is the script's own. An empty mark follows it.
const BOOT: &str = r#"read -r key
mark() { printf '\0%s%s\n' "$key" "$*"; }
end() { mark >&2; mark; }
run() { script=; while IFS= read -r line; do [ "$line" != "$key" ] || { eval "$script"; exit; }; script="$script$line
"; done; }
if [ -z "$1" ]; then trap end EXIT; run; else trap : HUP INT TERM; (run); end; eval "$1"; fi"#;
const LONGEST_MARK: u64 = 4096;

pub(super) struct Channel {
    pub client: Client,
    pub input: ChildStdin,
    pub output: Marked<ChildStdout>,
    pub errors: Marked<ChildStderr>,
}

/// The `exec` on the host. It is ended when this is dropped.
pub(super) struct Client(Arc<Mutex<Child>>);

pub(super) fn random() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

impl Channel {
    pub fn open(shell: Command, script: &str) -> io::Result<Self> {
        Self::open_then(shell, script, "")
    }

    /// The shell runs `afterwards` however the script has ended.
    pub fn open_then(mut exec: Command, script: &str, afterwards: &str) -> io::Result<Self> {
        let key = random()?;
        exec.args(["-c", BOOT, "sh", afterwards]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = exec.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take().zip(child.stderr.take()));
        let (mut input, (output, errors)) = pipes.ok_or_else(|| io::Error::other("a pipe is missing"))?;
        // A failure shows in its output.
        drop(input.write_all(format!("{key}\n{script}\n{key}\n").as_bytes()));
        let (output, errors) = (Marked::new(output, &key), Marked::new(errors, &key));
        Ok(Self { client: Client(Arc::new(Mutex::new(child))), input, output, errors })
    }

    /// Waits for the script's end. Returns its mark, and the beginning of what it complained of.
    pub fn finish(self, to: &mut dyn Write, patience: Duration) -> (io::Result<Option<String>>, String) {
        let (Self { client, input, mut output, mut errors }, (is_done, done)) = (self, mpsc::channel::<()>());
        let kill = client.killer();
        std::thread::spawn(move || done.recv_timeout(patience).map_or_else(|_| kill(), drop));
        let complaints = std::thread::spawn(move || {
            let mut said = vec![0; 4096];
            let mut room = said.as_mut_slice();
            drop(errors.copy_to_mark(&mut Lenient(&mut room)));
            let unused = room.len();
            String::from_utf8_lossy(&said[..said.len() - unused]).trim().to_owned()
        });
        let mark = output.copy_to_mark(to);
        if mark.is_err() {
            client.killer()();
        }
        let complaints = complaints.join().unwrap_or_default();
        drop((is_done, input));
        (mark, complaints)
    }
}

impl Client {
    pub fn killer(&self) -> impl Fn() + Send + use<> {
        let child = self.0.clone();
        move || {
            let mut child = child.lock().unwrap_or_else(PoisonError::into_inner);
            drop(child.kill().and_then(|()| child.wait()));
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.killer()();
    }
}

/// Drops what cannot be written.
pub(super) struct Lenient<W>(pub W);

impl<W: Write> Write for Lenient<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        drop(self.0.write_all(bytes).and_then(|()| self.0.flush()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Marked<R> {
    pub reader: BufReader<R>,
    /// A zero byte, and a key that has none.
    mark: Vec<u8>,
}

impl<R: Read> Marked<R> {
    fn new(reader: R, key: &str) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), mark: [b"\0", key.as_bytes()].concat() }
    }

    /// Passes output on as it comes, and returns the words of the next mark. Nothing, if the script ends first.
    pub fn copy_to_mark(&mut self, to: &mut dyn Write) -> io::Result<Option<String>> {
        // How much of a mark the bytes so far end with. They are held back.
        let mut held = 0;
        while held < self.mark.len() {
            let chunk = self.reader.fill_buf()?;
            if chunk.is_empty() {
                return to.write_all(&self.mark[..held]).map(|()| None);
            }
            let (before, mut used) = (held, 0);
            while used < chunk.len() && held < self.mark.len() {
                held = if chunk[used] == self.mark[held] { held + 1 } else { usize::from(chunk[used] == 0) };
                used += 1;
            }
            let free = before + used - held;
            to.write_all(&self.mark[..free.min(before)])?;
            to.write_all(&chunk[..free.saturating_sub(before)])?;
            self.reader.consume(used);
        }
        let mut words = Vec::new();
        (&mut self.reader).take(LONGEST_MARK).read_until(b'\n', &mut words)?;
        Ok(words
            .strip_suffix(b"\n")
            .filter(|words| !words.is_empty())
            .map(|words| String::from_utf8_lossy(words).into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_found_wherever_the_output_is_cut() {
        let output = b"a\0\0ke\0kex\0keyexited 3\nrest\0k";
        for cut in 0..output.len() {
            let mut marked = Marked::new(output[..cut].chain(&output[cut..]), "key");
            let (mut first, mut second) = (Vec::new(), Vec::new());
            assert_eq!(marked.copy_to_mark(&mut first).unwrap().as_deref(), Some("exited 3"), "{cut}");
            assert_eq!(marked.copy_to_mark(&mut second).unwrap(), None);
            assert_eq!((&first[..], &second[..]), (&b"a\0\0ke\0kex"[..], &b"rest\0k"[..]), "{cut}");
        }
    }

    #[test]
    fn a_script_that_is_cut_off_gives_no_mark() {
        let run = |script: &str| {
            let channel = Channel::open(Command::new("sh"), script).unwrap();
            let (mut output, patience) = (Vec::new(), Duration::from_secs(120));
            let (mark, complaints) = channel.finish(&mut output, patience);
            (mark.unwrap(), String::from_utf8(output).unwrap(), complaints)
        };
        let whole = run("printf out; echo why >&2; mark exited 0");
        assert_eq!(whole, (Some("exited 0".into()), "out".into(), "why".into()));
        assert_eq!(run("printf out; exit 0"), (None, "out".into(), String::new()));
    }
}
