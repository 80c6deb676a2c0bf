//! `!cmd`.

use agent::Event;
use tokio::sync::{Notify, mpsc};

use super::{
    Terminal,
    turn::{Happened, animate},
    view::View,
};
use crate::messages::failure::Failure;

impl Terminal<'_, '_> {
    pub(super) async fn run_command(&mut self, line: &str) -> Result<(), Failure> {
        if line.is_empty() {
            return Err(Failure::usage("! needs a command after it").hint("!git status"));
        }
        let (stop, (sender, mut pieces)) = (Notify::new(), mpsc::unbounded_channel());
        let on_output = move |bytes: &[u8]| drop(sender.send(Event::OutputPiece(bytes.to_vec())));
        let run = self.conversation.run_for_user(line, &self.orders, stop.notified(), on_output);
        let mut view = View::new(&self.app.host, &mut self.unfolded);
        view.activity = "running";
        let watch = async {
            loop {
                match animate(&mut view, self.input.keyboard(), pieces.recv()).await? {
                    Happened::Done(Some(piece)) => view.show(piece),
                    Happened::Done(None) => return Ok(()),
                    Happened::Interrupt => stop.notify_one(),
                    Happened::Line => {}
                }
            }
        };
        let (output, ()) = tokio::try_join!(async { run.await.map_err(Failure::from) }, watch)?;
        view.show_whole(&output);
        if output.is_error {
            self.input.unqueue();
        }
        Ok(())
    }
}
