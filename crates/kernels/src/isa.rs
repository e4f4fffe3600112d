//! Which instructions this CPU has.

use std::sync::OnceLock;

/// An instruction set that this CPU is known to have: only detection hands one out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
}

impl Isa {
    /// Every instruction set of this CPU, slowest first.
    pub fn available() -> Vec<Isa> {
        let mut levels = vec![(Level::Portable, true)];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("fma");
            let avx512 = avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512vl") && has!("avx512dq");
            levels.extend([
                (Level::Avx2, avx2),
                (Level::AvxVnni, avx2 && has!("avxvnni")),
                (Level::Avx512, avx512),
                (Level::Avx512Vnni, avx512 && has!("avx512vnni")),
            ]);
        }
        #[cfg(target_arch = "aarch64")]
        levels.extend([
            (Level::Neon, true),
            (Level::NeonDot, std::arch::is_aarch64_feature_detected!("dotprod")),
        ]);
        levels.into_iter().filter(|&(_, present)| present).map(|(level, _)| Isa(level)).collect()
    }

    /// The fastest instruction set, or the one that `HAIRLINE_ISA` names if this CPU has it.
    pub fn best() -> Isa {
        static BEST: OnceLock<Isa> = OnceLock::new();
        *BEST.get_or_init(|| {
            let all = Isa::available();
            let wanted = std::env::var("HAIRLINE_ISA").unwrap_or_default();
            all.iter().copied().find(|isa| isa.name() == wanted).unwrap_or(all[all.len() - 1])
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::AvxVnni => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => "avx512-vnni",
            #[cfg(target_arch = "aarch64")]
            Level::Neon => "neon",
            #[cfg(target_arch = "aarch64")]
            Level::NeonDot => "neon-dot",
        }
    }

    /// Runs plain Rust compiled for this instruction set, so that its loops vectorise widely.
    ///
    /// Only what is inlined into `work` gains: mark the closure and its callees `#[inline(always)]`.
    #[inline]
    pub fn vectorise<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,fma")]
            fn avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl,avx512dq")]
            fn avx512<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            match self.0 {
                // SAFETY: an `Isa` exists only for features that were detected.
                Level::Avx2 | Level::AvxVnni => return unsafe { avx2(work) },
                // SAFETY: as above.
                Level::Avx512 | Level::Avx512Vnni => return unsafe { avx512(work) },
                Level::Portable => {}
            }
        }
        work()
    }
}
