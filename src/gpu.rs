//! The graphics device, with its failures turned into errors.

use crate::error::bail;
use crate::{Error, Result};
use bytemuck::Pod;
use std::sync::{Arc, Mutex};
use wgpu::util::DeviceExt;

/// A wgpu device. Copies share it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    failure: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    /// The best adapter, for work with no window. A software one will do.
    pub fn new() -> Result<Self> {
        // GL starts slowly and noisily, so it is tried only when nothing else is there.
        let on = |backends| {
            Self::on(
                &wgpu::Instance::new(
                    wgpu::InstanceDescriptor {
                        backends,
                        ..wgpu::InstanceDescriptor::new_without_display_handle()
                    }
                    .with_env(),
                ),
                None,
            )
        };
        on(wgpu::Backends::PRIMARY).or_else(|_| on(wgpu::Backends::GL))
    }

    /// One device for all work that has none of its own. It is replaced if it fails.
    pub fn shared() -> Result<Self> {
        static SHARED: Mutex<Option<Gpu>> = Mutex::new(None);
        let mut shared = SHARED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let gpu = shared.take().filter(|gpu| gpu.check().is_ok()).map_or_else(Self::new, Ok)?;
        Ok(shared.insert(gpu).clone())
    }

    pub(crate) fn on(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).ok();
        let Some(adapter) = adapter.filter(|adapter| {
            adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        }) else {
            bail!(
                "no graphics adapter with compute shaders was found. Install your card's driver, or a software one \
                 (Debian and Ubuntu: sudo apt install mesa-vulkan-drivers libvulkan1). \
                 With no driver, `withy MODEL --device cpu -o OUT` still poses, converts and draws"
            );
        };
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|error| Error::new(format_args!("the graphics adapter cannot be used: {error}")))?;
        let failure = Arc::new(Mutex::new(None));
        let note = |failure: &Mutex<Option<String>>, cause: String| {
            drop(failure.lock().map(|mut first| first.get_or_insert(cause).len()))
        };
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| note(&on_error, error.to_string())));
        device.set_device_lost_callback(move |_, cause| {
            note(&on_loss, format!("the device was lost. {cause}"))
        });
        Ok(Self { adapter, device, queue, failure })
    }

    /// The adapter's name and kind.
    pub fn name(&self) -> String {
        let info = self.adapter.get_info();
        format!("{} ({}{})", info.name, info.backend, if self.is_software() { ", software" } else { "" })
    }

    /// Whether the processor stands in for a graphics card.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Fails if the device has. It is then of no further use.
    pub fn check(&self) -> Result<()> {
        match self.failure.lock().ok().and_then(|failure| failure.clone()) {
            Some(cause) => bail!("the graphics adapter failed: {cause}"),
            None => Ok(()),
        }
    }

    /// Waits until all submitted work is done.
    pub fn finish(&self) -> Result<()> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check().and(waited.map(drop).map_err(Error::new))
    }

    /// Fails, in words for the user, if one buffer cannot hold `bytes`.
    pub(crate) fn check_room(&self, bytes: usize) -> Result<()> {
        let limit = self.device.limits().max_buffer_size;
        if bytes as u64 > limit {
            bail!(
                "the mesh needs a buffer of {} MiB, and this graphics adapter allows {}; `--device cpu` has no such limit",
                bytes >> 20,
                limit >> 20
            );
        }
        Ok(())
    }

    /// A buffer of `values`; of one zero if there are none, as a binding cannot be empty.
    pub(crate) fn buffer<T: Pod>(&self, values: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let zero = [T::zeroed()];
        let contents = bytemuck::cast_slice(if values.is_empty() { &zero } else { values });
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage: usage | wgpu::BufferUsages::COPY_DST,
        })
    }

    pub(crate) fn blank_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = (u32, wgpu::BindingResource<'a>)>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = resources
            .into_iter()
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub(crate) fn shader(&self, source: &str) -> wgpu::ShaderModule {
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }

    pub(crate) fn kernel(
        &self,
        source: &str,
        entry: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &self.shader(source),
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }

    pub(crate) fn dispatch(
        &self,
        pipeline: &wgpu::ComputePipeline,
        group: &wgpu::BindGroup,
        [x, y]: [u32; 2],
    ) {
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        });
    }

    /// Waits for what a buffer holds.
    pub(crate) fn fetch<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        self.read_back(
            buffer.size(),
            |encoder, to| encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None),
            bytemuck::pod_collect_to_vec,
        )
    }

    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Has `copy` fill a buffer of `size` bytes, and hands those to `take`.
    pub(crate) fn read_back<T>(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        take: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let buffer = self.blank_buffer(size, wgpu::BufferUsages::MAP_READ);
        self.submit(|encoder| copy(encoder, &buffer));
        buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        self.finish()?;
        Ok(take(&buffer.get_mapped_range(..).map_err(Error::new)?))
    }
}
