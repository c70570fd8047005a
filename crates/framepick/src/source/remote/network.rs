//! The one thread and the one pool of connections that all remote videos of a process share.

use std::future::{Future, pending};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url, redirect};
use rustls::ClientConfig;
use tokio::runtime::{self, Handle};
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;

use super::failure::{Failure, Outcome};
use super::tls;
use crate::control::{Control, POLL_INTERVAL, lock};
use crate::error::Result;
use crate::fork::PerProcess;

/// Requests for bytes that nobody waits for yet.
const MAX_BACKGROUND_REQUESTS: usize = 32;
const IDLE_CONNECTION_LIFE: Duration = Duration::from_secs(15);

static NETWORK: PerProcess<Mutex<Option<Arc<Network>>>> = PerProcess::new();

pub(super) struct Network {
    runtime: Handle,
    /// Apart, because loading the trusted certificates is slow, and fails where there are none.
    plain_client: OnceLock<Outcome<Client>>,
    tls_client: OnceLock<Outcome<Client>>,
    pub(super) background_slots: Semaphore,
}

impl Network {
    pub(super) fn get() -> Result<Arc<Self>> {
        let slot = NETWORK.get();
        let mut slot = lock(&slot);
        Ok(Arc::clone(match &mut *slot {
            Some(network) => network,
            empty => empty.insert(Arc::new(Self::start()?)),
        }))
    }

    fn start() -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .thread_name("framepick-dns")
            .max_blocking_threads(4)
            .thread_keep_alive(Duration::from_secs(1))
            .build()?;
        let handle = runtime.handle().clone();
        thread::Builder::new()
            .name("framepick-net".into())
            .spawn(move || runtime.block_on(pending::<()>()))?;
        Ok(Self {
            runtime: handle,
            plain_client: OnceLock::new(),
            tls_client: OnceLock::new(),
            background_slots: Semaphore::new(MAX_BACKGROUND_REQUESTS),
        })
    }

    pub(super) fn client(&self, url: &Url) -> Outcome<Client> {
        let (client, settings): (_, fn() -> _) = match url.scheme() {
            "https" => (&self.tls_client, tls::trusting_system),
            _ => (&self.plain_client, tls::trusting_nothing),
        };
        let build = || Ok(client_builder(settings())?.build()?);
        client.get_or_init(build).clone()
    }

    pub(super) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> Task {
        Task(self.runtime.spawn(work).abort_handle())
    }

    /// Waits for `work`, and abandons it if the call is cancelled or out of time.
    pub(super) fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
        control: &Control,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let _task = self.spawn(async move { drop(sender.send(work.await)) });
        loop {
            control.check()?;
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Task::died().into()),
            }
        }
    }
}

pub(super) fn client_builder(tls: Result<ClientConfig, rustls::Error>) -> Outcome<ClientBuilder> {
    let mut tls = tls.map_err(|cause| Failure::lasting(format!("cannot set up TLS: {cause}")))?;
    tls.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("framepick/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        // One connection for each range is faster than many ranges on one.
        .http1_only()
        .pool_max_idle_per_host(MAX_BACKGROUND_REQUESTS)
        .pool_idle_timeout(IDLE_CONNECTION_LIFE))
}

/// Work on the network thread, which ends when this is dropped.
pub(super) struct Task(AbortHandle);

impl Task {
    pub(super) fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub(super) fn died() -> Failure {
        Failure::lasting("the request ended unexpectedly")
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn making_clients_installs_no_tls_provider() {
        for url in ["http://127.0.0.1", "https://127.0.0.1"] {
            let client = Network::get().unwrap().client(&Url::parse(url).unwrap());
            assert!(client.is_ok());
        }
        assert!(rustls::crypto::CryptoProvider::get_default().is_none());
    }
}
