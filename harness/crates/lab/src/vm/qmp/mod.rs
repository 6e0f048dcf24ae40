//! The QEMU monitor.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use muster_core::units::format_duration;
use qapi::{
    futures::{QapiService, QmpStreamTokio},
    qmp,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    net::{UnixStream, unix::OwnedWriteHalf},
    time::{sleep, timeout},
};

use super::messages;

const ANSWER_LIMIT: Duration = Duration::from_secs(30);
/// Without the memory, a migration moves a few hundred KiB.
const MIGRATION_LIMIT: Duration = Duration::from_secs(60);
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Qmp {
    service: Arc<QapiService<QmpStreamTokio<OwnedWriteHalf>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("QEMU's monitor did not answer `{0}` within {limit}", limit = format_duration(ANSWER_LIMIT))]
struct Silence(&'static str);

impl Qmp {
    pub async fn open(socket: UnixStream) -> Result<Qmp> {
        let (from, to) = socket.into_split();
        let handshake = async {
            let greeted =
                QmpStreamTokio::open_split(messages::filter_lines(from, is_no_event), to).await?;
            greeted.negotiate().await
        };
        let stream = timeout(ANSWER_LIMIT, handshake).await;
        let stream = stream.map_err(|_| Silence("qmp_capabilities"))??;
        let (service, _reader) = stream.spawn_tokio();
        Ok(Qmp {
            service: Arc::new(service),
        })
    }

    /// Fails if QEMU hangs, or has halted the guest of its own accord. Either would look like a
    /// node that is stuck.
    pub async fn check(&self) -> Result<()> {
        match self.execute(QueryStatus {}).await.map(|it| it.status) {
            // QEMU halts only for ENOSPC, and hands other errors on to the guest.
            Ok(RunState::IoError) => bail!("QEMU halted the VM, as the cache's disk is full"),
            Ok(RunState::InternalError) => bail!("QEMU halted the VM after an error in KVM"),
            Err(error) if error.is::<Silence>() => Err(error),
            // A QEMU that has ended is for its supervisor to report.
            _ => Ok(()),
        }
    }

    /// Waits for [`Self::check`] to fail.
    pub async fn trouble(&self) -> anyhow::Error {
        loop {
            sleep(CHECK_INTERVAL).await;
            if let Err(error) = self.check().await {
                return error;
            }
        }
    }

    pub async fn pause(&self) -> Result<()> {
        self.execute(qmp::stop {}).await.map(drop)
    }

    pub async fn is_running(&self) -> Result<bool> {
        Ok(self.execute(QueryStatus {}).await?.running)
    }

    /// Under `-no-reboot` a reset would end QEMU. That is lifted for good, as the firmware then
    /// resets the machine once more.
    pub async fn reset(&self) -> Result<()> {
        self.execute(SetAction { reboot: "reset" }).await?;
        self.execute(qmp::system_reset {}).await.map(drop)
    }

    pub async fn resume(&self) -> Result<()> {
        self.execute(qmp::cont {}).await.map(drop)
    }

    /// Writes the state of the devices, without the memory, to a file in the VM's directory.
    pub async fn save_devices(&self) -> Result<()> {
        self.leave_memory_out().await?;
        // QEMU 7.2 has no `file:`.
        self.execute(Migrate {
            uri: "exec:cat >devices",
        })
        .await?;
        self.migration_end()
            .await
            .context("cannot save the VM's devices")
    }

    pub async fn load_devices(&self) -> Result<()> {
        self.leave_memory_out().await?;
        self.execute(MigrateIncoming {
            uri: "exec:cat devices",
        })
        .await?;
        self.migration_end()
            .await
            .context("cannot load the VM's devices")
    }

    async fn leave_memory_out(&self) -> Result<()> {
        let capability = qmp::MigrationCapability::x_ignore_shared;
        let capabilities = vec![qmp::MigrationCapabilityStatus {
            capability,
            state: true,
        }];
        self.execute(qmp::migrate_set_capabilities { capabilities })
            .await
            .map(drop)
    }

    async fn migration_end(&self) -> Result<()> {
        let end = async {
            loop {
                let migration = self.execute(QueryMigrate {}).await?;
                match migration.status.as_str() {
                    "completed" => return Ok(()),
                    "failed" | "cancelled" => {
                        bail!("{} {}", migration.status, migration.error_desc)
                    }
                    _ => sleep(Duration::from_millis(10)).await,
                }
            }
        };
        (timeout(MIGRATION_LIMIT, end).await)
            .unwrap_or_else(|_| bail!("not done after {}", format_duration(MIGRATION_LIMIT)))
    }

    pub(super) async fn execute<C>(&self, command: C) -> Result<C::Ok>
    where
        C: qmp::QmpCommand + Unpin + 'static,
        C::Ok: Send,
    {
        // The status is polled all the time.
        if !C::NAME.starts_with("query-") {
            tracing::debug!(command = C::NAME, "telling QEMU");
        }
        // Its own task, since dropping a pending call would break the connection.
        let service = self.service.clone();
        let call = tokio::spawn(async move { service.execute(command).await });
        let answer = timeout(ANSWER_LIMIT, call).await;
        let answer = answer.map_err(|_| Silence(C::NAME))??;
        answer.with_context(|| format!("QEMU failed at `{}`", C::NAME))
    }
}

/// The crate hangs up at an event that its one QEMU release did not have in that form.
fn is_no_event(line: &str) -> bool {
    !serde_json::from_str(line).is_ok_and(|message: Value| message.get("event").is_some())
}

// The crate's own types for these follow one QEMU release; these fit every supported one.

#[derive(Serialize)]
struct Migrate {
    uri: &'static str,
}

#[derive(Serialize)]
struct MigrateIncoming {
    uri: &'static str,
}

#[derive(Serialize)]
struct SetAction {
    reboot: &'static str,
}

#[derive(Serialize)]
struct QueryStatus {}

#[derive(Deserialize)]
struct Status {
    running: bool,
    status: RunState,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum RunState {
    IoError,
    InternalError,
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
struct QueryMigrate {}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Migration {
    status: String,
    error_desc: String,
}

macro_rules! command {
    ($command:ty, $name:literal, $answer:ty) => {
        impl qapi::qmp::QmpCommand for $command {}
        impl qapi::Command for $command {
            type Ok = $answer;
            const NAME: &'static str = $name;
            const ALLOW_OOB: bool = false;
        }
    };
}

pub(super) use command;

command!(SetAction, "set-action", qapi::Empty);
command!(QueryStatus, "query-status", Status);
command!(Migrate, "migrate", qapi::Empty);
command!(MigrateIncoming, "migrate-incoming", qapi::Empty);
command!(QueryMigrate, "query-migrate", Migration);

#[cfg(test)]
mod tests;
