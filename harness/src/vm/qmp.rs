//! The QEMU monitor.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use qapi::{
    futures::{QapiService, QmpStreamTokio},
    qmp,
};
use serde::{Deserialize, Serialize};
use tokio::{io::WriteHalf, net::UnixStream, time::timeout};

const ANSWER_LIMIT: Duration = Duration::from_secs(60);

pub struct Qmp {
    service: Arc<QapiService<QmpStreamTokio<WriteHalf<UnixStream>>>>,
}

impl Qmp {
    pub async fn open(socket: UnixStream) -> Result<Qmp> {
        let handshake = async { QmpStreamTokio::open(socket).await?.negotiate().await };
        let stream = timeout(ANSWER_LIMIT, handshake)
            .await
            .context("QEMU's monitor is silent")??;
        let (service, _reader) = stream.spawn_tokio();
        Ok(Qmp {
            service: Arc::new(service),
        })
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

    /// Writes the state of the devices, without the memory, to a file in the VM's folder.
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
        loop {
            let migration = self.execute(QueryMigrate {}).await?;
            match migration.status.as_str() {
                "completed" => return Ok(()),
                "failed" | "cancelled" => bail!("{} {}", migration.status, migration.error_desc),
                _ => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    pub(super) async fn execute<C>(&self, command: C) -> Result<C::Ok>
    where
        C: qmp::QmpCommand + Unpin + 'static,
        C::Ok: Send,
    {
        // Its own task, since dropping a pending call would break the connection.
        let service = self.service.clone();
        let call = tokio::spawn(async move { service.execute(command).await });
        let answer = timeout(ANSWER_LIMIT, call).await;
        let answer = answer.with_context(|| format!("QEMU did not answer `{}`", C::NAME))??;
        answer.with_context(|| format!("QEMU failed at `{}`", C::NAME))
    }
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
