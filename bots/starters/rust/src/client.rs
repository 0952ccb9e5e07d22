//! Holds the stream to the referee, and hands each decision to the bot of its match.

use std::collections::HashMap;
use std::{env, error::Error, iter};

use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, transport::Endpoint};

use crate::pb::copsarena::v1::{
    Answer, Answers, BotMessage, Decision, Hello, MatchStart, bot_message::Body,
    referee_client::RefereeClient,
};

/// Plays one seat of one match.
pub trait Player {
    fn new(seat: MatchStart) -> Self;

    /// Returns the result of `choose` or of `action`.
    fn decide(&mut self, decision: &Decision) -> Answer;
}

/// Answers with `decision.picks` indexes into `decision.options`.
pub fn choose(choices: Vec<u32>) -> Answer {
    Answer {
        choices,
        ..Answer::default()
    }
}

/// Answers with an Action of your own. Only an open decision allows that.
pub fn action(action: &impl prost::Message) -> Answer {
    Answer {
        action: Some(action.encode_to_vec()),
        ..Answer::default()
    }
}

/// Decodes one of a game's messages.
pub fn decode<M: prost::Message + Default>(bytes: &[u8]) -> M {
    M::decode(bytes).expect("the bytes should hold a message of this type")
}

/// The legal choices with the highest scores (one per option). The seed breaks ties.
pub fn best(decision: &Decision, scores: &[f64]) -> Vec<u32> {
    // A plan takes several options, each as often as its limit allows.
    let limit = |index| decision.limits.get(index).map_or(1, |&n| n as usize);
    let mut pool: Vec<usize> = (0..decision.options.len())
        .flat_map(|index| iter::repeat_n(index, limit(index)))
        .collect();
    fastrand::Rng::with_seed(decision.seed).shuffle(&mut pool);
    pool.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    pool.truncate(decision.picks as usize);
    pool.into_iter().map(|index| index as u32).collect()
}

/// A random legal answer, chosen with the decision's seed.
pub fn random_answer(decision: &Decision) -> Answer {
    choose(best(decision, &vec![0.0; decision.options.len()]))
}

/// Plays until the referee ends the stream, with a new player for each match.
#[tokio::main(flavor = "current_thread")]
pub async fn play<P: Player>() -> Result<(), Box<dyn Error>> {
    let (Ok(mut address), Ok(token)) = (env::var("ARENA_ADDRESS"), env::var("ARENA_TOKEN")) else {
        Err("ARENA_ADDRESS or ARENA_TOKEN is not set. Let the arena start this bot: arena check .")?
    };
    if !address.starts_with("unix:") {
        address.insert_str(0, "http://");
    }
    let channel = Endpoint::from_shared(address)?.connect().await?;

    let (outbox, outgoing) = mpsc::unbounded_channel();
    // A send fails only when the stream has ended, and the next read says how.
    let send = |body| outbox.send(BotMessage { body: Some(body) }).ok();
    send(Body::Hello(Hello::default()));
    let mut request = Request::new(UnboundedReceiverStream::new(outgoing));
    let bearer = format!("Bearer {token}").parse()?;
    request.metadata_mut().insert("authorization", bearer);
    let mut stream = RefereeClient::new(channel).play(request).await?;

    let mut players = HashMap::new();
    while let Some(message) = stream.get_mut().message().await? {
        for seat in message.started {
            players.insert(seat.r#match, P::new(seat));
        }
        let mut answers = Vec::new();
        for decision in &message.decisions {
            let player = players.get_mut(&decision.r#match).ok_or("unknown match")?;
            answers.push(Answer {
                id: decision.id,
                ..player.decide(decision)
            });
        }
        if !answers.is_empty() {
            send(Body::Answers(Answers { answers }));
        }
        for end in message.ended {
            players.remove(&end.r#match);
        }
    }
    Ok(())
}
